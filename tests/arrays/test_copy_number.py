import io

import numpy as np
import pandas as pd
import pytest

from validomics.arrays.copy_number import summarize_copy_number

IN_R = """
x <- as.matrix(read.csv(commandArgs(TRUE)[1], row.names = 1, check.names = FALSE))
genes <- split(seq_len(ncol(x)), sub("_.*", "", colnames(x)))
write.csv(sapply(genes, function(probes) {
  block <- x[, probes, drop = FALSE]
  if (length(probes) < 3) return(rowMeans(block))
  weights <- cor(block, prcomp(block)$x[, 1])^2
  block %*% weights / sum(weights)
}))
"""


@pytest.fixture
def probes():
    rng = np.random.default_rng(0)
    genes = rng.permutation(np.repeat(list("abcdefg"), [1, 2, 3, 3, 7, 12, 30]))
    truth = pd.DataFrame(rng.normal(size=(12, 7)), columns=list("abcdefg"))
    values = truth[genes].to_numpy() + rng.normal(0, rng.uniform(0.1, 2, 58), (12, 58))
    return pd.DataFrame(values, columns=[f"{gene}_{i}" for i, gene in enumerate(genes)]), genes


def test_equals_prcomp_and_cor(probes, rscript, tmp_path):
    X, genes = probes
    X.to_csv(tmp_path / "probes.csv")
    expected = pd.read_csv(io.StringIO(rscript(IN_R, tmp_path / "probes.csv")), index_col=0)
    np.testing.assert_allclose(summarize_copy_number(X, genes)[expected.columns], expected, 1e-9)


def test_probes_are_matched_by_name_and_offsets_pass_through(probes):
    X, genes = probes
    expected = summarize_copy_number(X, genes)
    by_name = pd.Series(genes, X.columns).sample(frac=1, random_state=0)
    extra = pd.Series(["shared", "gone", None], [X.columns[0], "absent", X.columns[1]])
    result = summarize_copy_number(X, pd.concat([by_name, by_name[:3], extra]))
    pd.testing.assert_frame_equal(result[expected.columns], expected)
    assert set(result) - set(expected) == {"shared"}
    shifted = np.asfortranarray(X + 1e6)
    shifted.flags.writeable = False
    np.testing.assert_allclose(summarize_copy_number(shifted, genes) - 1e6, expected, atol=1e-6)


def test_missing_and_constant_probes():
    nan = np.nan
    X = np.array([[1, 2, 0.1, nan], [2, 4, 0.1, nan], [3, 6, 0.1, nan], [nan, nan, nan, nan]])
    np.testing.assert_allclose(summarize_copy_number(X, ["g"] * 4)["g"], [1.5, 3, 4.5, nan])
    np.testing.assert_allclose(summarize_copy_number([[1, nan], [1, 3]], ["g"] * 2)["g"], [1, 2])
    np.testing.assert_allclose(summarize_copy_number([[1, 2, 6]] * 3, ["g"] * 3)["g"], 3)


def test_a_map_that_does_not_fit_is_refused(probes):
    X, genes = probes
    with pytest.raises(ValueError, match="genes is indexed by 'p1'"):
        summarize_copy_number(X, {"p1": "a"})
    with pytest.raises(ValueError, match="each of the 58 columns"):
        summarize_copy_number(X, genes[1:])
