"""Regression trees on binned columns, grown into a forest or boosted on Cox's likelihood."""

cimport cython
from concordance_entry cimport patient_of, same_value
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

include "trees/nodes.pxi"
include "trees/growing.pxi"
include "trees/forest.pxi"
include "trees/boosting.pxi"
