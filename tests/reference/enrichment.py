"""Enrichment by Python's sets and exact integers."""

import math


def log_upper_tail(r, size, n, total):
    ways = sum(math.comb(size, x) * math.comb(total - size, n - x) for x in range(r, n + 1))
    return math.log(ways) - math.log(math.comb(total, n)) if ways else -math.inf


def enrich(genes, gene_sets, universe):
    """Overlapping genes, size and p-value of each set that meets the universe."""
    universe = set(universe)
    genes = set(genes) & universe
    rows = {}
    for name, members in gene_sets.items():
        if members := set(members) & universe:
            log_p = log_upper_tail(len(members & genes), len(members), len(genes), len(universe))
            rows[name] = members & genes, len(members), math.exp(log_p)
    return rows
