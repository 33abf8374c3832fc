"""Count concordant pairs in O(n log n), for any number of models on one set of outcomes.

Each patient gets a slot: the number of distinct event times known to come before theirs. An event
is then comparable with exactly the patients of its stratum in higher slots. A sweep takes the
patients in rising order of risk, and asks a tally of those already seen how many lie above.

Counts are doubles, so that weights need no second kernel. Whole counts are exact up to 2**53
pairs, which is 134 million patients.
"""

import numpy as np

cimport cython
from concordance_entry cimport lower_values, patient_of, same_value
from libc.math cimport NAN, fabs, isnan
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint64_t

cdef extern from "simd.h":
    ctypedef void vectorised "vo_vectorised"

cdef extern from "concordance_tally.h" nogil:
    ctypedef struct Tally:
        pass
    bint tally_open(Tally *tally, size_t slots)
    void tally_close(Tally *tally)
    void tally_clear(Tally *tally)
    void tally_add(Tally *tally, size_t slot, double weight)
    double tally_above(const Tally *tally, size_t slot)
    void tally_prefetch(const Tally *tally, size_t slot)
    void prefetch(const void *address)

cdef extern from "concordance_headcount.h" nogil:
    enum: HEADCOUNT_SEATS
    ctypedef struct Headcount:
        pass
    void headcount_clear(Headcount *count, size_t last_seat)
    void headcount_take(Headcount *count, size_t a, size_t b, size_t c, size_t d)
    int64_t headcount_from(const Headcount *count, size_t seat)
    enum: TIE_LANES
    int64_t tie_balance(const int16_t *seat, const int16_t *partner, const int16_t *ties, size_t n)

# Times this close, outright or relative to the mean time, differ only by rounding: 2**-26, as in R.
cdef double TIME_TOLERANCE = 1.4901161193847656e-08

cdef object empty = np.empty, zeros = np.zeros
cdef object INT16 = np.dtype(np.int16), INT32 = np.dtype(np.int32), UINT64 = np.dtype(np.uint64)

# Rows of Timeline.amounts.
cdef enum:
    WEIGHT  # the case weight
    EVENT_WEIGHT  # times the weight of its time; 0 if censored or past the horizon
    PAIRS_AS_LATER  # the weight of the pairs in which this patient outlives the other
    PAIRS  # the weight of all this patient's pairs
    AMOUNTS

# Rows of Timeline.slots. Each role numbers the slots so that a patient's partners lie above.
cdef enum:
    AS_EARLIER
    AS_LATER
    STRATUM_END  # added to a role: the highest slot of the patient's stratum

# Columns of the seating plan for a head count.
cdef enum:
    SEAT
    FIRST_PARTNER
    TIES_BEFORE  # only in the scratch, which has a row for each of the three

cdef enum:
    MOST_TIES_A_PATIENT = 150  # beyond this a sweep is quicker than visiting the tied pairs

# In a large cohort a sweep waits on memory, unless it asks this many patients ahead.
cdef enum:
    LOOK_AHEAD = 16
    LARGE_COHORT = 30000

cdef struct Sums:
    double lower  # the weight of pairs whose partner has the lower risk
    double equal


@cython.final
cdef class Timeline:
    """Which pairs are comparable, and what each weighs. Read-only, so threads may share it."""

    cdef readonly double pairs  # the denominator of C
    cdef readonly double earliest
    cdef double same_time  # pairs of events at one time
    cdef Py_ssize_t n, slot_count
    cdef bint dream, stratified, whole_counts
    cdef double[:, ::1] amounts
    cdef int32_t[:, ::1] slots

    def __init__(
        self,
        const double[:, :] time,
        const uint64_t[:, ::1] time_order,
        const uint8_t[::1] event,
        const double[::1] weights,
        const Py_ssize_t[::1] strata,
        str method,
        double horizon,
    ):
        """`time` is one column, sorted in `time_order`. `strata` is None or codes below n."""
        cdef Py_ssize_t n = time.shape[0], k
        self.n, self.dream, self.stratified = n, method == "dream", strata is not None
        self.whole_counts = weights is None and method != "uno"
        self.amounts = empty((AMOUNTS, n))
        self.slots = empty((2 * STRATUM_END if self.stratified else STRATUM_END, n), INT32)
        for k in range(n):
            self.amounts[WEIGHT, k] = 1 if weights is None else weights[k]

        cdef const uint64_t[::1] order = time_order[0]
        cdef double[::1] times = empty(n)
        for k in range(n):
            times[k] = time[patient_of(order[k]), 0]
        self.earliest = times[0] if n else 0
        if not self.dream:
            _merge_close(times)

        if self.stratified:
            self._add_strata(order, times, event, strata, method == "uno", horizon)
        else:
            self._add_stratum(order, times, event, method == "uno", horizon)
        self.slot_count = max(self.slot_count, 1)
        for k in range(n):
            self.slots[AS_LATER, k] += self.slot_count - 1
            if self.stratified:
                self.slots[STRATUM_END + AS_LATER, k] += self.slot_count - 1
        if self.dream:
            self.pairs += self.same_time

    cdef int _add_strata(
        self,
        const uint64_t[::1] order,
        const double[::1] times,
        const uint8_t[::1] event,
        const Py_ssize_t[::1] strata,
        bint uno,
        double horizon,
    ) except -1:
        """Group the patients by a counting sort, which keeps them in order of time."""
        cdef int32_t[::1] filled = zeros(self.n + 1, INT32)
        cdef uint64_t[::1] grouped = empty(self.n, UINT64)
        cdef double[::1] grouped_times = empty(self.n)
        cdef Py_ssize_t k, stratum, start = 0, stop
        for k in range(self.n):
            filled[strata[k] + 1] += 1
        for stratum in range(self.n):
            filled[stratum + 1] += filled[stratum]
        for k in range(self.n):
            stratum = strata[patient_of(order[k])]
            grouped[filled[stratum]], grouped_times[filled[stratum]] = order[k], times[k]
            filled[stratum] += 1
        for stratum in range(self.n):
            stop = filled[stratum]
            if stop > start:
                self._add_stratum(
                    grouped[start:stop], grouped_times[start:stop], event, uno, horizon
                )
            start = stop
        return 0

    cdef void _add_stratum(
        self,
        const uint64_t[::1] order,
        const double[::1] times,
        const uint8_t[::1] event,
        bint uno,
        double horizon,
    ) noexcept nogil:
        cdef Py_ssize_t n = order.shape[0], first_slot = self.slot_count, slot = first_slot
        cdef Py_ssize_t start = 0, stop, k, p, events = 0, seen
        cdef double later = 0, earlier = 0, uncensored = 1
        cdef double w, ew, died, censored, time_weight, outliving, partners
        cdef bint follows

        # Summed from the end, so that "no one is left" is exactly 0. PAIRS holds it for now.
        for k in range(n - 1, -1, -1):
            p = patient_of(order[k])
            self.amounts[PAIRS, p] = later
            later += self.amounts[WEIGHT, p]
            events += event[p]
        uno = uno and events > 1  # R's rule

        while start < n:
            stop, seen, died, censored = start, 0, 0, 0
            while stop < n and times[stop] == times[start]:
                p = patient_of(order[stop])
                w = self.amounts[WEIGHT, p]
                seen |= event[p]
                died += w * event[p]
                censored += w * (1 - event[p])
                stop += 1
            later = self.amounts[PAIRS, patient_of(order[stop - 1])]
            outliving = later if self.dream else later + censored
            time_weight = times[start] <= horizon
            if uno:
                time_weight = time_weight / uncensored / uncensored if uncensored > 0 else 0
                if censored > 0:
                    uncensored *= later / (later + censored)
            for k in range(start, stop):
                p = patient_of(order[k])
                w = self.amounts[WEIGHT, p]
                ew = w * time_weight * event[p]
                follows = seen & (1 - event[p]) & (not self.dream)
                partners = outliving + (died - w) * self.dream
                self.slots[AS_EARLIER, p] = slot + follows
                self.slots[AS_LATER, p] = -(slot + follows)
                self.amounts[EVENT_WEIGHT, p] = ew
                self.amounts[PAIRS_AS_LATER, p] = w * (earlier + died * time_weight * follows)
                self.amounts[PAIRS, p] = self.amounts[PAIRS_AS_LATER, p] + ew * partners
                self.same_time += ew * (died - w) / 2
            self.pairs += died * time_weight * outliving
            earlier += died * time_weight
            slot += seen
            start = stop

        self.slot_count = slot + 1
        if self.stratified:
            for k in range(n):
                self.slots[STRATUM_END + AS_EARLIER, patient_of(order[k])] = slot
                self.slots[STRATUM_END + AS_LATER, patient_of(order[k])] = -first_slot

    def scores(self, const uint64_t[:, ::1] entries):
        """C for each sorted column of risks."""
        self._require_patients(entries.shape[1])
        result = empty(entries.shape[0])
        cdef double[::1] scores = result
        cdef double[::1] scratch = zeros(self.slot_count) if self.dream else None
        cdef int32_t[:, ::1] seats = self._seating_plan() if entries.shape[0] > 1 else None
        cdef bint seated = seats is not None
        cdef int16_t[:, ::1] tied = zeros((3, self.n + 2 * TIE_LANES), INT16) if seated else None
        cdef Py_ssize_t column
        cdef double tied_both = 0
        cdef Sums sums
        cdef Tally tally
        if not tally_open(&tally, self.slot_count):
            raise MemoryError
        with nogil:
            for column in range(entries.shape[0]):
                if seated:
                    _count_heads(entries[column], seats, tied, &sums)
                if not seated or isnan(sums.lower):
                    _sweep(self, entries[column], AS_EARLIER, &tally, &sums, NULL)
                if self.dream:
                    tied_both = self._tied_both(entries[column], scratch, NULL)
                scores[column] = self._score(sums, tied_both)
        tally_close(&tally)
        return result

    def fit(self, const uint64_t[:, ::1] entries, Py_ssize_t column):
        """For one sorted column: C, the influence values, their sum of squares and the counts.

        The counts are concordant, discordant, tied in risk, tied in time and tied in both.
        """
        self._require_patients(entries.shape[1])
        result = zeros(self.n)
        cdef double[::1] influence = result
        cdef double[::1] scratch = zeros(self.slot_count) if self.same_time else None
        cdef double *credit = &influence[0] if self.n else NULL
        cdef double tied_both = 0, squares = 0, score
        cdef Py_ssize_t p
        cdef Sums earlier, later
        cdef Tally tally
        if not tally_open(&tally, self.slot_count):
            raise MemoryError
        with nogil:
            # A lower risk in the partner who died first counts against the model.
            _sweep(self, entries[column], AS_LATER, &tally, &later, credit)
            for p in range(self.n):
                influence[p] = self.amounts[PAIRS_AS_LATER, p] - influence[p]
            _sweep(self, entries[column], AS_EARLIER, &tally, &earlier, credit)
            if self.same_time:
                tied_both = self._tied_both(
                    entries[column], scratch, credit if self.dream else NULL
                )
            score = self._score(earlier, tied_both)
            for p in range(self.n):
                influence[p] = (influence[p] - score * self.amounts[PAIRS, p]) / self.pairs
                squares += influence[p] * influence[p]
        tally_close(&tally)
        tied_time = max(self.same_time - tied_both, 0)
        cdef double[5] pairs = [earlier.lower, later.lower, earlier.equal, tied_time, tied_both]
        counts = [<int64_t>count for count in pairs] if self.whole_counts else pairs
        return score, result, squares, counts

    def share_moments(self, const Py_ssize_t[::1] clusters=None):
        """Of the patients' (or clusters') shares of the pairs: Σ share², Σ share⁴, the largest."""
        cdef double[::1] pairs = self.amounts[PAIRS]
        cdef double share, squares = 0, fourths = 0, largest = 0
        cdef double scale = 1 / self.pairs if self.pairs else 0
        cdef Py_ssize_t k
        if clusters is not None:
            pairs = np.bincount(clusters, pairs)
        for k in range(pairs.shape[0]):
            share = pairs[k] * scale
            squares += share * share
            fourths += (share * share) * (share * share)
            largest = max(largest, share)
        return squares, fourths, largest

    cdef _seating_plan(self):
        """Seats in order of slot, if a head count can stand in for the tally; else None."""
        cdef Py_ssize_t p, slot
        cdef double w, ew
        if self.stratified or self.n + 1 >= HEADCOUNT_SEATS:
            return None
        cdef int32_t[::1] last_seat = zeros(self.slot_count, INT32)
        for p in range(self.n):
            w, ew = self.amounts[WEIGHT, p], self.amounts[EVENT_WEIGHT, p]
            if (w != 0) & (w != 1) | (ew != 0) & (ew != 1):
                return None
            last_seat[self.slots[AS_EARLIER, p]] += <int32_t>w
        for slot in range(1, self.slot_count):
            last_seat[slot] += last_seat[slot - 1]

        # Those left out share seat 0, below every partner. No one sits at n + 1.
        plan = empty((self.n, 2), INT32)
        cdef int32_t[:, ::1] seats = plan
        for p in range(self.n):
            slot, ew = self.slots[AS_EARLIER, p], self.amounts[EVENT_WEIGHT, p]
            seats[p, FIRST_PARTNER] = 1 + (last_seat[slot] if ew else self.n)
        for p in range(self.n):
            slot, w = self.slots[AS_EARLIER, p], self.amounts[WEIGHT, p]
            seats[p, SEAT] = last_seat[slot] * <int32_t>w
            last_seat[slot] -= <int32_t>w
        return plan

    cdef int _require_patients(self, Py_ssize_t n) except -1:
        if n != self.n:
            raise ValueError(f"there are {n} risks for {self.n} patients")
        return 0

    cdef double _score(self, Sums sums, double tied_both) noexcept nogil:
        if self.pairs == 0:
            return NAN
        return min((sums.lower + sums.equal / 2 + tied_both * self.dream) / self.pairs, 1)

    cdef double _tied_both(
        self, const uint64_t[::1] entries, double[::1] in_slot, double *credit
    ) noexcept nogil:
        """The weight of pairs of events that share a time and a risk. `in_slot` stays all 0."""
        cdef Py_ssize_t start = 0, stop, k, p
        cdef double total = 0, share
        while start < self.n:
            stop = start + 1
            while stop < self.n and same_value(entries[start], entries[stop]):
                stop += 1
            if stop > start + 1:
                for k in range(start, stop):
                    p = patient_of(entries[k])
                    if self.amounts[EVENT_WEIGHT, p] > 0:
                        in_slot[self.slots[AS_EARLIER, p]] += self.amounts[WEIGHT, p]
                for k in range(start, stop):
                    p = patient_of(entries[k])
                    share = in_slot[self.slots[AS_EARLIER, p]] - self.amounts[WEIGHT, p]
                    share *= self.amounts[EVENT_WEIGHT, p]
                    total += share / 2
                    if credit != NULL:
                        credit[p] += share
                for k in range(start, stop):
                    in_slot[self.slots[AS_EARLIER, patient_of(entries[k])]] = 0
            start = stop
        return total


cdef void _merge_close(double[::1] times) noexcept nogil:
    """Give each chain of nearly equal sorted times the value of its first."""
    cdef Py_ssize_t k, distinct = 0
    cdef double total = 0, previous, gap, mean
    for k in range(times.shape[0]):
        if k == 0 or times[k] != times[k - 1]:
            total += fabs(times[k])
            distinct += 1
    if distinct < 2:
        return
    mean, previous = total / distinct, times[0]
    for k in range(1, times.shape[0]):
        gap, previous = times[k] - previous, times[k]
        if gap <= TIME_TOLERANCE * max(mean, 1):
            times[k] = times[k - 1]


cdef vectorised _sweep(
    Timeline timeline,
    const uint64_t[::1] entries,
    int role,
    Tally *shared_tally,
    Sums *sums,
    double *credit,
) noexcept nogil:
    """Weigh each patient's pairs, in one role, with partners of lower and of equal risk.

    The first and half of the second are added to `credit`, unless that is NULL.
    """
    cdef Py_ssize_t n = entries.shape[0], start = 0, stop, k, p
    cdef bint stratified = timeline.stratified
    cdef int32_t[::1] slot = timeline.slots[role]
    cdef int32_t[::1] end = timeline.slots[role + STRATUM_END * stratified]
    cdef double[::1] own = timeline.amounts[EVENT_WEIGHT if role == AS_EARLIER else WEIGHT]
    cdef double[::1] partner = timeline.amounts[WEIGHT if role == AS_EARLIER else EVENT_WEIGHT]
    cdef Tally tally = shared_tally[0]
    cdef double lower = 0, equal = 0, found, before, after
    cdef int tied_are_in
    tally_clear(&tally)
    while start < n:
        if n > LARGE_COHORT and start + 2 * LOOK_AHEAD < n:
            p = patient_of(entries[start + 2 * LOOK_AHEAD])
            prefetch(&slot[p])
            prefetch(&own[p])
            prefetch(&partner[p])
            if credit != NULL:
                prefetch(&credit[p])
            tally_prefetch(&tally, slot[patient_of(entries[start + LOOK_AHEAD])])
        stop = start + 1
        if not stratified and (stop == n or not same_value(entries[start], entries[stop])):
            p = patient_of(entries[start])
            found = own[p] * tally_above(&tally, slot[p])
            tally_add(&tally, slot[p], partner[p])
            lower += found
            if credit != NULL:
                credit[p] += found
            start = stop
            continue

        # Patients of equal risk ask before and after they all enter the tally.
        while stop < n and same_value(entries[start], entries[stop]):
            stop += 1
        before = after = 0
        for tied_are_in in range(2):
            before, after = after, 0
            for k in range(start, stop):
                p = patient_of(entries[k])
                found = tally_above(&tally, slot[p])
                if stratified:
                    found -= tally_above(&tally, end[p])
                found *= own[p]
                after += found
                if credit != NULL:
                    credit[p] += found / 2
            if not tied_are_in:
                for k in range(start, stop):
                    p = patient_of(entries[k])
                    tally_add(&tally, slot[p], partner[p])
        lower += before
        if stop > start + 1:
            equal += after - before
        start = stop
    sums.lower, sums.equal = max(lower, 0), max(equal, 0)


cdef vectorised _count_heads(
    const uint64_t[::1] entries, const int32_t[:, ::1] seats, int16_t[:, ::1] tied, Sums *sums
) noexcept nogil:
    """`_sweep` for the earlier patient of each pair, when every pair weighs 1.

    It ignores ties and then corrects each tied pair to a half, so `equal` stays 0. If those pairs
    are too many, the sums are NaN.
    """
    cdef Py_ssize_t n = entries.shape[0], start, k, other, p
    cdef int64_t lower = 0, tied_pairs = 0
    cdef int32_t[4] seat
    cdef Headcount heads
    for k in range(n):
        tied_pairs += k - lower_values(entries[k])
    if tied_pairs > MOST_TIES_A_PATIENT * n:
        sums.lower = sums.equal = NAN
        return

    # Four patients at once, because each update of the count must wait for the one before.
    headcount_clear(&heads, n + 1)
    for k in range(n % 4):
        p = patient_of(entries[k])
        lower += headcount_from(&heads, seats[p, FIRST_PARTNER])
        headcount_take(&heads, seats[p, SEAT], 0, 0, 0)
    for start in range(n % 4, n, 4):
        for k in range(4):
            p = patient_of(entries[start + k])
            seat[k] = seats[p, SEAT]
            lower += headcount_from(&heads, seats[p, FIRST_PARTNER])
            for other in range(k):
                lower += seat[other] >= seats[p, FIRST_PARTNER]
        headcount_take(&heads, seat[0], seat[1], seat[2], seat[3])

    sums.lower, sums.equal = lower, 0
    if tied_pairs:
        for k in range(n):
            p = patient_of(entries[k])
            tied[SEAT, TIE_LANES + k] = seats[p, SEAT]
            tied[FIRST_PARTNER, TIE_LANES + k] = seats[p, FIRST_PARTNER]
            tied[TIES_BEFORE, TIE_LANES + k] = k - lower_values(entries[k])
        k = TIE_LANES
        lower = tie_balance(&tied[SEAT, k], &tied[FIRST_PARTNER, k], &tied[TIES_BEFORE, k], n)
        sums.lower += lower / 2.0
