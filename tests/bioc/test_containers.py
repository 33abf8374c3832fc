import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics import bioc
from validomics.bioc.session import embedded_r
from validomics.data.protection import refuse_protected_outcome

pytestmark = pytest.mark.usefixtures("needs_r")

MAKERS = [bioc.to_expression_set, bioc.to_summarized_experiment]


@pytest.fixture
def tables():
    ids, genes = ["1 a", "NA", "β-3"], ["1007_s_at", "2-Mar"]
    expression = pd.DataFrame([[1.5, np.nan], [3, 4], [5, -np.inf]], ids, genes)
    samples = pd.DataFrame(
        {
            "is case": pd.array([True, None, False]),
            "count": pd.array([None, 2, 3], dtype="Int32"),
            "grade": pd.Categorical(["low", None, "high"], ["low", "high"], ordered=True),
            "note": ["NA", None, ""],
            "day": pd.to_datetime(["2024-03-05", None, "1969-01-01"]),
            "moment": pd.to_datetime(["2024-03-05 10:11:12", None, None]),
        },
        ids,
    )
    return expression, samples, pd.DataFrame({"symbol": ["DDR1", None]}, genes)


@pytest.mark.parametrize("make", MAKERS)
def test_round_trip(make, tables, tmp_path):
    expression, samples, features = tables
    make(expression, samples.iloc[::-1], features, path=tmp_path / "x.rds")
    for container in (make(expression, samples.iloc[::-1], features), tmp_path / "x.rds"):
        back = bioc.to_pandas(container)
        pd.testing.assert_frame_equal(back.expression, expression)
        pd.testing.assert_frame_equal(back.features, features)
        times = back.samples.astype({name: samples[name].dtype for name in ("day", "moment")})
        pd.testing.assert_frame_equal(times, samples)
    with pytest.raises(FileExistsError):
        make(expression, path=tmp_path / "x.rds")


@pytest.mark.parametrize("make", MAKERS)
def test_one_cell_of_counts(make):
    expression = pd.DataFrame([[7]], ["s"], ["g"], dtype=np.int32)
    back = bioc.to_pandas(make(expression))
    pd.testing.assert_frame_equal(back.expression, expression)
    assert back.samples.shape == back.features.shape == (1, 0)


def test_r_sees_what_was_sent_and_python_what_r_made(rscript, tables, tmp_path):
    bioc.to_expression_set(*tables, path=tmp_path / "sent.rds")
    printed = rscript(
        """
        setwd(commandArgs(TRUE))
        suppressMessages(library(Biobase))
        sent <- readRDS("sent.rds")
        stopifnot(
          validObject(sent), identical(exprs(sent)["2-Mar", 1:2], c(`1 a` = NA, `NA` = 4)),
          identical(sent$`is case`, c(TRUE, NA, FALSE)), identical(sent$count, c(NA, 2L, 3L)),
          identical(sent$note, c("NA", NA, "")), identical(sent$day[1], as.Date("2024-03-05"))
        )
        data(sample.ExpressionSet)
        saveRDS(sample.ExpressionSet, "made.rds")
        saveRDS(1:3, "vector.rds")
        cat(exprs(sample.ExpressionSet)["31463_s_at", "C"],
            assayData(sample.ExpressionSet)$se.exprs["31463_s_at", "C"])
        """,
        tmp_path,
    )
    made, errors = (bioc.to_pandas(tmp_path / "made.rds", assay) for assay in (None, "se.exprs"))
    cells = [x.expression.at["C", "31463_s_at"] for x in (made, errors)]
    assert cells == pytest.approx([float(word) for word in printed.split()], rel=1e-6)
    assert made.samples["sex"].cat.categories.tolist() == ["Female", "Male"]
    with pytest.raises(ValueError, match="no assay counts; there are: exprs"):
        bioc.to_pandas(tmp_path / "made.rds", "counts")
    with pytest.raises(ValueError, match="expected an ExpressionSet"):
        bioc.to_pandas(tmp_path / "vector.rds")


def test_bioconductors_own_column_types():
    container = embedded_r().evalr(
        """SummarizedExperiment::SummarizedExperiment(
          matrix(c(1L, NA, 3L, 4L), 2),
          rowData = S4Vectors::DataFrame(
            run = S4Vectors::Rle("x", 2), aliases = IRanges::CharacterList(c("a", "b"), character())
        ))"""
    )
    back = bioc.to_pandas(container)
    np.testing.assert_array_equal(back.expression, [[1, np.nan], [3, 4]])
    assert back.features.fillna("?").to_numpy().tolist() == [["x", "a; b"], ["x", "?"]]


def test_tables_that_do_not_fit_are_refused(tables):
    expression, samples, _ = tables
    with pytest.raises(ValueError, match="samples has no row for '1 a'"):
        bioc.to_expression_set(expression, samples.iloc[1:])
    repeated = expression.set_axis(["g", "g"], axis=1)
    with pytest.raises(ValueError, match="cannot repeat the names 'g'"):
        bioc.to_expression_set(repeated)
    assert list(bioc.to_pandas(bioc.to_summarized_experiment(repeated)).expression) == ["g", "g"]


@pytest.mark.parametrize("make", MAKERS)
def test_what_snm_protected_is_remembered(make):
    y = np.arange(12) % 2
    normalized = vo.snm(np.random.default_rng(0).random((12, 5)), y, array_effects=False).normalized
    with pytest.raises(ValueError, match="snm protected"):
        refuse_protected_outcome(bioc.to_pandas(make(normalized)).expression, y)
