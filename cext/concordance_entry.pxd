# A sorted column is a row of 64-bit entries in rising order of value. The low half of an entry
# is the patient's row. The high half is the number of lower values in the column.

from libc.stdint cimport uint64_t

cdef extern from *:
    """
    #define patient_of(entry) ((Py_ssize_t)(uint32_t)(entry))
    #define lower_values(entry) ((Py_ssize_t)((entry) >> 32))
    #define same_value(first, second) ((((first) ^ (second)) >> 32) == 0)
    """
    Py_ssize_t patient_of(uint64_t entry) noexcept nogil
    Py_ssize_t lower_values(uint64_t entry) noexcept nogil
    bint same_value(uint64_t first, uint64_t second) noexcept nogil
