/* A running tally of weights in numbered slots, which answers "how much lies above this slot?".
 *
 * It is a tree with 16 children to a node. Cell k of a node holds the weight under the children
 * after k, so a query reads one cell a level and an update is one vector addition a level.
 * Unlike a Fenwick tree, neither has a branch that depends on the data.
 */
#ifndef VALIDOMICS_CONCORDANCE_TALLY_H
#define VALIDOMICS_CONCORDANCE_TALLY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GNUC__
/* Inlining is what gives these functions the vector instructions of their caller. */
#define TALLY_INLINE static inline __attribute__((always_inline))
#define prefetch(address) __builtin_prefetch(address)
#else
#define TALLY_INLINE static inline
#define prefetch(address) ((void)0)
#endif

enum { TALLY_BITS = 4, TALLY_WIDTH = 16, TALLY_MOST_LEVELS = 8, TALLY_CACHE_LINE = 64 };

typedef struct {
    void *memory;
    double *level[TALLY_MOST_LEVELS];
    size_t cells;
    int levels;
} Tally;

/* Returns 0 if memory ran out. */
static inline int tally_open(Tally *tally, size_t slots) {
    size_t start[TALLY_MOST_LEVELS];
    tally->cells = 0;
    tally->levels = 0;
    do {
        slots = (slots + TALLY_WIDTH - 1) / TALLY_WIDTH;
        start[tally->levels++] = tally->cells;
        tally->cells += slots * TALLY_WIDTH;
    } while (slots > 1);
    tally->memory = malloc(tally->cells * sizeof(double) + TALLY_CACHE_LINE);
    if (!tally->memory) return 0;
    uintptr_t aligned = ((uintptr_t)tally->memory | (TALLY_CACHE_LINE - 1)) + 1;
    for (int l = 0; l < tally->levels; l++) tally->level[l] = (double *)aligned + start[l];
    return 1;
}

static inline void tally_close(Tally *tally) { free(tally->memory); }

TALLY_INLINE void tally_clear(Tally *tally) {
    memset(tally->level[0], 0, tally->cells * sizeof(double));
}

TALLY_INLINE void tally_add(Tally *tally, size_t slot, double weight) {
    static const double step[2 * TALLY_WIDTH] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    for (int l = 0; l < tally->levels; l++, slot >>= TALLY_BITS) {
        size_t child = slot % TALLY_WIDTH;
        double *__restrict node = tally->level[l] + (slot - child);
        const double *__restrict before_child = step + (TALLY_WIDTH - child);
#pragma GCC unroll 1 /* unrolled first, the loop is left scalar */
        for (int k = 0; k < TALLY_WIDTH; k++) node[k] += weight * before_child[k];
    }
}

TALLY_INLINE void tally_prefetch(const Tally *tally, size_t slot) {
    for (int l = 0; l < 2 && l < tally->levels; l++, slot >>= TALLY_BITS) {
        const double *node = tally->level[l] + (slot - slot % TALLY_WIDTH);
        prefetch(node);
        prefetch(node + TALLY_WIDTH / 2);
    }
}

TALLY_INLINE double tally_above(const Tally *tally, size_t slot) {
    double sum = 0;
    for (int l = 0; l < tally->levels; l++, slot >>= TALLY_BITS) sum += tally->level[l][slot];
    return sum;
}

#endif
