# Lasso, elastic-net and ridge paths. A resample's fits differ only in their case weights, so they
# share one single-precision copy of the data (Design). Each fit descends on a small working set
# of terms (Descent), and one product then checks the other genes for all the fits (Screen).
# Losses, coefficients and linear predictors are in double precision.

cimport cython
from libc.math cimport INFINITY, fabs, log, sqrt
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset
from posix.stdlib cimport posix_memalign

import numpy as np

include "engine/lanes.pxi"

cdef extern from "penalized/products.h" nogil:
    enum:
        BLOCK "VO_BLOCK"

    double total "vo_total"(lanes)
    lanes exponential "vo_exp_in_range"(lanes)
    lanes log_of_positive "vo_log_of_positive"(lanes)
    lanes with_sign "vo_with_sign"(lanes size, lanes sign)
    floats float_magnitude "vo_abs_floats"(floats)
    floats inverse_sd "vo_inverse_sd"(floats mean, floats mean_square)
    float largest "vo_largest"(floats)
    unsigned floats_above "vo_floats_above"(floats, float)

    void dot_rows "vo_dot_rows"(
        const float** rows, Py_ssize_t count, const float* vector, Py_ssize_t width,
        bint squared, double* out,
    )
    void add_rows "vo_add_rows"(
        const float** rows, const float* factors, Py_ssize_t count, Py_ssize_t width,
        double offset, double* out,
    )
    void multiply_block "vo_multiply_block"(
        const float** rows, const floats* columns, Py_ssize_t n, Py_ssize_t groups,
        bint squared, floats* out,
    )


cdef inline lanes* in_lanes(const double* values) noexcept nogil:
    return <lanes*> values


include "penalized/design.pxi"
include "penalized/losses.pxi"
include "penalized/cox.pxi"
include "penalized/descent.pxi"
include "penalized/screen.pxi"
include "penalized/paths.pxi"
