"""Kappa, all pairs of lists and congruence, beside NumPy, pandas and statsmodels."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from statsmodels.stats.inter_rater import cohens_kappa

from benchmarks.bench_pathways import by_gseapy, collection
from benchmarks.timing import Row, best_time
from validomics.agreement.congruence import congruence
from validomics.agreement.kappa import cohen_kappa
from validomics.agreement.pairs import pairwise_kappa


def by_bincount(a, b, k, weights):
    return cohens_kappa(np.bincount(a * k + b, minlength=k * k).reshape(k, k), wt=weights)


def by_factorize(a, b):
    codes, labels = pd.factorize(np.concatenate([a, b]))
    return by_bincount(codes[: len(a)], codes[len(a) :], len(labels), None)


def by_sparse_product(lists, universe):
    """Kappa alone, with no standard error."""
    columns = pd.Index(universe).get_indexer([gene for genes in lists.values() for gene in genes])
    sizes, n = np.array([len(genes) for genes in lists.values()]), len(universe)
    marks = sparse.csr_array((np.ones(len(columns)), columns, np.r_[0, sizes.cumsum()]))
    chance = np.outer(sizes, sizes) / n
    return ((marks @ marks.T).toarray() - chance) / (np.add.outer(sizes, sizes) / 2 - chance)


def by_statsmodels(lists, universe):
    marks = [pd.Index(universe).isin(genes).astype(int) for genes in lists.values()]
    return [by_bincount(a, b, 2, None) for i, a in enumerate(marks) for b in marks[:i]]


def congruence_by_gseapy(lists, sets, universe):
    tops = {
        name: by_gseapy(genes, sets, universe).nsmallest(len(genes), "P-value")["Term"].tolist()
        for name, genes in lists.items()
    }
    return by_sparse_product(lists, universe), by_sparse_product(tops, list(sets))


def row(feature, size, ours, peer, theirs, target=2.0):
    return Row(feature, "Python", size, best_time(ours), peer, best_time(theirs), target)


def rows():
    rng = np.random.default_rng(0)
    cases = [(22_283, 2, None, 5), (10**7, 2, None, 2), (200, 5, "linear", 2)]
    for n, k, weights, target in [*cases, (10**7, 5, "quadratic", 2)]:
        a = rng.integers(k, size=n)
        b = np.where(rng.random(n) < 0.7, a, rng.integers(k, size=n))
        ours, theirs = partial(cohen_kappa, a, b, weights), partial(by_bincount, a, b, k, weights)
        feature = f"kappa, {weights}" if weights else "kappa"
        yield row(feature, f"{n:,} labels", ours, "bincount + statsmodels", theirs, target)

    subtypes = np.array(["LumA", "LumB", "Her2", "Basal", "Normal"], dtype=object)
    a, b = subtypes[a[: 10**6]], subtypes[b[: 10**6]]
    ours, theirs = partial(cohen_kappa, a, b), partial(by_factorize, a, b)
    yield row("kappa of text", f"{len(a):,} labels", ours, "pandas + statsmodels", theirs)

    universe, sets = collection(2000)
    for count in (15, 1000):
        pool = np.array(universe[:2000])
        lists = {i: rng.choice(pool, 40, replace=False).tolist() for i in range(count)}
        size, ours = f"{count:,} lists of 40", partial(pairwise_kappa, lists, universe)
        theirs = partial(by_sparse_product, lists, universe)
        yield row("all pairs", size, ours, "SciPy sparse product, no SE", theirs)
        if count == 15:
            theirs = partial(by_statsmodels, lists, universe)
            yield row("all pairs", size, ours, "bincount + statsmodels", theirs, None)
            ours = partial(congruence, lists, sets, universe)
            theirs = partial(congruence_by_gseapy, lists, sets, universe)
            yield row("congruence", f"{size}, 2,000 sets", ours, "gseapy + SciPy", theirs)
