/* The tally for a cohort of ordinary size in which everyone counts once: twice as quick.
 *
 * Each patient has a seat of their own, which is one bit. Beside each word of seats stands the
 * number taken in all later words.
 */
#ifndef VALIDOMICS_CONCORDANCE_HEADCOUNT_H
#define VALIDOMICS_CONCORDANCE_HEADCOUNT_H

#include "concordance_tally.h"

enum { SEATS_A_WORD = 64, HEADCOUNT_LANES = 32, HEADCOUNT_WORDS = 256 };
enum { HEADCOUNT_SEATS = SEATS_A_WORD * HEADCOUNT_WORDS };

#ifdef __GNUC__
#define CACHE_ALIGNED __attribute__((aligned(TALLY_CACHE_LINE)))
#define count_bits(word) __builtin_popcountll(word)
#else
#include <intrin.h>
#define CACHE_ALIGNED __declspec(align(64))
#define count_bits(word) __popcnt64(word)
#endif

typedef struct {
    CACHE_ALIGNED int16_t in_later_words[HEADCOUNT_WORDS];
    uint64_t taken[HEADCOUNT_WORDS];
    int words;
} Headcount;

TALLY_INLINE void headcount_clear(Headcount *count, size_t last_seat) {
    memset(count, 0, sizeof(*count));
    count->words = (int)(last_seat / SEATS_A_WORD) + 1;
}

/* Seat 0 is never asked about, so it serves for "no one". */
TALLY_INLINE void headcount_take(Headcount *count, size_t a, size_t b, size_t c, size_t d) {
    const size_t seats[4] = {a, b, c, d};
    int first = 0;
    for (int i = 0; i < 4; i++)
        count->taken[seats[i] / SEATS_A_WORD] |= (uint64_t)1 << (seats[i] % SEATS_A_WORD);
    do {
        int16_t *lanes = count->in_later_words + first, before[4];
        for (int i = 0; i < 4; i++) before[i] = (int16_t)(seats[i] / SEATS_A_WORD - first);
#pragma GCC unroll 1
        for (int16_t k = 0; k < HEADCOUNT_LANES; k++)
            lanes[k] += (k < before[0]) + (k < before[1]) + (k < before[2]) + (k < before[3]);
        first += HEADCOUNT_LANES;
    } while (first < count->words);
}

/* How many seats are taken from this one on. */
TALLY_INLINE int64_t headcount_from(const Headcount *count, size_t seat) {
    size_t word = seat / SEATS_A_WORD;
    return count->in_later_words[word] + count_bits(count->taken[word] >> (seat % SEATS_A_WORD));
}

enum { TIE_LANES = 64 };

/* Among pairs of equal risk, those in which the one listed later outlives the other, minus the
 * reverse. Each patient has a seat, the seat of their first partner and the number of ties listed
 * before them. The three arrays have TIE_LANES zeros before and after. */
TALLY_INLINE int64_t tie_balance(const int16_t *seat, const int16_t *partner, const int16_t *ties,
                                 size_t n) {
    int64_t total = 0;
    for (size_t done = 0; done < n; done += TIE_LANES) {
        const int16_t *own_seat = seat + done, *own_partner = partner + done, *before = ties + done;
        int16_t balance[TIE_LANES] = {0}, longest = 0;
        for (int k = 0; k < TIE_LANES; k++) longest = before[k] > longest ? before[k] : longest;
        for (int16_t back = 1; back <= longest; back++) {
            const int16_t *other_seat = own_seat - back, *other_partner = own_partner - back;
#pragma GCC unroll 1
            for (int k = 0; k < TIE_LANES; k++) {
                int16_t later = own_seat[k] >= other_partner[k], tied = back <= before[k];
                int16_t earlier = other_seat[k] >= own_partner[k];
                balance[k] += (later & tied) - (earlier & tied);
            }
        }
        int32_t sum = 0;
        for (int k = 0; k < TIE_LANES; k++) sum += balance[k];
        total += sum;
    }
    return total;
}

#endif
