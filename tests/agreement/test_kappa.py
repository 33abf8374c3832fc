import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from statsmodels.stats.inter_rater import cohens_kappa

from tests.reference import kappa as reference
from validomics.agreement.kappa import cohen_kappa
from validomics.agreement.pairs import pairwise_kappa

pytestmark = pytest.mark.kernel
WEIGHTS = [None, "linear", "quadratic"]


def ratings(k, n=5003, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.integers(k, size=n)
    return a, np.where(rng.random(n) < 0.6, a, rng.binomial(k - 1, 0.3, n))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("k", [2, 3, 16, 17, 60])
def test_equals_statsmodels_and_scikit_learn(k, weights):
    a, b = ratings(k)
    ours, theirs = cohen_kappa(a, b, weights), cohens_kappa(confusion_matrix(a, b), wt=weights)
    assert ours.estimate == pytest.approx(cohen_kappa_score(a, b, weights=weights), rel=1e-12)
    assert ours.estimate == pytest.approx(theirs.kappa, rel=1e-12)
    assert ours.se == pytest.approx(theirs.std_kappa, rel=1e-12)
    assert ours.confidence_interval() == pytest.approx((theirs.kappa_low, theirs.kappa_upp))
    assert ours.estimate == pytest.approx((ours.observed - ours.expected) / (1 - ours.expected))


@given(
    st.lists(st.tuples(st.integers(-3, 20), st.integers(-3, 20)), min_size=1, max_size=40),
    st.sampled_from(WEIGHTS),
)
def test_equals_its_twin_and_is_symmetric(pairs, weights):
    a, b = zip(*pairs, strict=True)
    expected = pytest.approx(reference.kappa(a, b, weights), abs=1e-7, nan_ok=True)
    for result in (cohen_kappa(a, b, weights), cohen_kappa(b, a, weights)):
        assert (result.estimate, result.se) == expected


FORMS = {
    **{t: lambda x, t=t: x.astype(t) for t in ["i1", "u1", "i2", "i4", "u8", "f4", "f8", ">i8"]},
    "negative": lambda x: x - 2.0,
    "large offset": lambda x: x + 10**14,
    "huge": lambda x: x + 2**62,
    "extremes": lambda x: np.array([-(2**63), -1, 0, 1, 2**63 - 1])[x],
    "huge floats": lambda x: (x - 2) * 2.0**80,
    "far apart": lambda x: x * 5000,
    "fractions": lambda x: x / 2,
    "strided": lambda x: np.repeat(x, 2)[::2],
    "column": lambda x: x[:, None],
    "list": lambda x: x.tolist(),
    "nullable": lambda x: pd.Series(x, dtype="Int64"),
    "ordered": lambda x: pd.Categorical.from_codes(x, list("zyxwv"), ordered=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_labels_changes_nothing(form):
    a, b = ratings(5)
    result = cohen_kappa(FORMS[form](a), FORMS[form](b), "linear")
    assert (result.counts == confusion_matrix(a, b)).all()
    assert result.estimate == cohen_kappa(a, b, "linear").estimate


@pytest.mark.parametrize("late", [2, -7, 16, 900, 10**6, 0.5])
def test_a_new_label_in_the_last_block_is_counted(late):
    a, b = (np.append(x, late) for x in ratings(2))
    a.flags.writeable = b.flags.writeable = False
    result = cohen_kappa(a, b)
    assert result.labels == sorted([0, 1, late])
    assert (result.counts == pd.crosstab(a, b).to_numpy()).all()


def test_booleans_text_and_series():
    a, b = ratings(2, 50)
    expected = cohen_kappa_score(a, b)
    assert cohen_kappa(a == 1, b == 1).table.index.tolist() == [False, True]
    assert cohen_kappa(a == 1, b).estimate == pytest.approx(expected)
    words = np.array(["no", "yes"])
    assert cohen_kappa(words[a], list(words[b])).estimate == pytest.approx(expected)
    first, second = pd.Series(words[a]), pd.Series(words[b])
    assert cohen_kappa(first, second[::-1]).estimate == pytest.approx(expected)


def test_many_text_labels_shared_or_not():
    a, b = ratings(600)
    words = np.array([f"{i:03d}" for i in range(600)], dtype=object)
    result = cohen_kappa(words[a], [f"{i:03d}" for i in b])
    assert (result.counts == confusion_matrix(a, b)).all()


def test_a_stated_scale_keeps_unused_grades_apart():
    a, b, scale = [1, 2, 4, 4, 1], [1, 4, 2, 4, 2], [1, 2, 3, 4]
    expected = cohen_kappa_score(a, b, labels=scale, weights="linear")
    assert cohen_kappa(a, b, "linear", labels=scale).estimate == pytest.approx(expected)
    assert cohen_kappa(a, b, "linear").estimate != pytest.approx(expected)


def test_one_label_is_undefined():
    result = cohen_kappa([0, 0], [0, 0])
    assert np.isnan([result.estimate, result.se]).all()
    assert repr(result) == "Kappa undefined: both raters gave every case the same label"


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        ([], [], {}, "one label for each case"),
        ([0, 1], [0, 1, 1], {}, "a has 2, b has 3"),
        ([0, np.nan], [0, 1], {}, "a is missing at position 1"),
        (["x", "y"], ["x", np.nan], {}, "b is missing at position 1"),
        (np.ma.array([0, 1], mask=[1, 0]), [0, 1], {}, "a is missing at position 0"),
        ([0, 1], ["0", "1"], {}, "only one is text"),
        ([0, 1], [0, 1], {"weights": "cubic"}, "weights must be"),
        (["low", "mid", "high"], ["low"] * 3, {"weights": "linear"}, "order of the labels"),
        ([0, 1], [0, 2], {"labels": [0, 1]}, "raters use 2"),
        ([0, 1], [0, 1], {"labels": [0, 1, 1]}, "each label once"),
        (np.arange(6000) / 7, np.zeros(6000), {}, "not measurements"),
    ],
)
def test_bad_input(a, b, options, message):
    with pytest.raises(ValueError, match=message):
        cohen_kappa(a, b, **options)


@pytest.mark.parametrize(("size", "expected"), [(10, 0.523809523810), (100, 0.656357388316)])
def test_kappa_of_lists_depends_on_the_universe(size, expected):
    universe = [*"ABCD", *(f"G{i}" for i in range(size - 4))]
    result = pairwise_kappa({"x": list("ABC"), "y": list("ABDD")}, universe)
    assert result.estimate.loc["x", "y"] == pytest.approx(expected, abs=1e-12)


@given(st.lists(st.lists(st.integers(0, 11), max_size=30), min_size=1, max_size=5))
def test_all_pairs_equal_their_twin(lists):
    result = pairwise_kappa(dict(enumerate(lists)), range(12))
    for (i, j), estimate in np.ndenumerate(result.estimate):
        expected = reference.list_kappa(lists[i], lists[j], range(12))
        assert (estimate, result.se.iat[i, j]) == pytest.approx(expected, abs=1e-7, nan_ok=True)
        assert result.overlap.iat[i, j] == len({*lists[i]} & {*lists[j]})


def test_members_outside_the_universe_are_dropped_and_reported():
    result = pairwise_kappa({"x": list("ZABC"), "y": list("ABD")}, list("ABCDEFGHIJ"))
    assert result.to_frame().loc[("x", "y"), "kappa"] == pytest.approx(0.523809523810)
    assert result.dropped == {"x": ["Z"]}
    assert "Dropped 1 from x" in repr(result)
