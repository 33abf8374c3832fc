# The classifier engine. `values` is always features × samples, and a resample is a vector of
# case weights. Small fits are too short to vectorise one by one, so they run side by side, a
# fit in each lane. No lane reads another, so a result does not depend on its neighbours.

cimport cython
from libc.math cimport INFINITY, M_LOG2E, copysign, sqrt
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset
from posix.stdlib cimport posix_memalign

import numpy as np

include "lanes.pxi"
include "tiles.pxi"
include "ranking.pxi"
include "decorrelation.pxi"
include "batch.pxi"
include "algebra.pxi"
include "discriminants.pxi"
include "logistic.pxi"
include "neighbours.pxi"
include "gaussian.pxi"
include "svm.pxi"
include "scoring.pxi"
