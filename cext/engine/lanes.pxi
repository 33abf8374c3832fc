# Vectors, and the memory that holds them. Cython takes the vector types for plain numbers,
# and the C compiler applies each operator to every lane.

cdef extern from "engine/lanes.h" nogil:
    ctypedef double lanes "vo_lanes"
    ctypedef float floats "vo_floats"
    enum:
        LANES "VO_LANES"
        FLOATS "VO_FLOATS"

    lanes every "vo_all"(double)
    lanes if_above "vo_if_above"(lanes a, lanes b, lanes yes, lanes no)
    unsigned lanes_above "vo_above"(lanes, lanes)
    lanes smaller "vo_min"(lanes, lanes)
    lanes smaller_positive "vo_min_positive"(lanes, lanes)
    lanes larger "vo_max"(lanes, lanes)
    lanes magnitude "vo_abs"(lanes)
    lanes root "vo_sqrt"(lanes)
    lanes logarithm "vo_log"(lanes)
    lanes exp_of_negative "vo_exp"(lanes)
    lanes tagged "vo_tag"(lanes value, lanes tag, uint64_t mask)
    lanes tag_bits "vo_tag_bits"(lanes, uint64_t mask)

    floats every_float "vo_all_floats"(float)
    floats larger_floats "vo_max_floats"(floats, floats)
    float largest_float "vo_largest"(floats)
    void transpose "vo_transpose"(floats*)
    void exp2_of_square "vo_exp2_square"(const floats* rows, floats rate, floats* out)
    floats numbered "vo_tag_positions"(floats, int first, int mask)
    int position_of_largest "vo_position_of_largest"(floats, int mask)

    double smaller_double "vo_min_double"(double, double)
    void prefetch "__builtin_prefetch"(const void*, int for_writing, int locality)
    int lowest_bit "__builtin_ctz"(unsigned)


cdef inline double* each(const lanes* vectors) noexcept nogil:
    return <double*> vectors


cdef inline Py_ssize_t rounded_up(Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    return (count + step - 1) // step * step


cdef inline lanes dot(const lanes* a, const lanes* b, Py_ssize_t count) noexcept nogil:
    cdef lanes total = every(0)
    cdef Py_ssize_t i
    for i in range(count):
        total += a[i] * b[i]
    return total


cdef class Workspace:
    """Owns aligned, zeroed scratch memory, which lives as long as the object does."""

    cdef void* blocks[16]
    cdef int n_blocks

    cdef void* reserve(self, Py_ssize_t size) except NULL:
        """Not zeroed, so that pages which are never used cost nothing."""
        cdef void* block = NULL
        assert self.n_blocks < 16
        if posix_memalign(&block, 64, max(size, 1)):
            raise MemoryError(f"the engine could not get {size:,} bytes of scratch memory")
        self.blocks[self.n_blocks] = block
        self.n_blocks += 1
        return block

    cdef void* take(self, Py_ssize_t size) except NULL:
        return memset(self.reserve(size), 0, size)

    cdef lanes* take_lanes(self, Py_ssize_t count) except NULL:
        return <lanes*> self.take(count * sizeof(lanes))

    def __dealloc__(self):
        for i in range(self.n_blocks):
            free(self.blocks[i])
