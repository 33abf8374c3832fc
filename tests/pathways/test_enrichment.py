import dataclasses
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from tests.reference import enrichment as reference
from validomics._core.enrichment import log_upper_tails
from validomics.pathways.enrichment import enrich
from validomics.pathways.sources import prepare_gene_sets

pytestmark = pytest.mark.kernel


def named(numbers):
    return [f"G{number}" for number in numbers]


UNIVERSE, LIST, SETS = named(range(1, 21)), named([1, 2, 3, 6]), {"S": named(range(1, 6))}
P = pytest.approx(0.031991744066, abs=1e-12)


def test_columns_and_values():
    table = enrich(LIST, SETS, UNIVERSE)
    assert " ".join(table) == "overlap size expected z pvalue log10_pvalue fdr genes"
    row = table.loc["S"]
    assert (row["overlap"], row["size"], row["expected"], row["genes"]) == (3, 5, 1, "G1;G2;G3")
    assert row["pvalue"] == P


@pytest.mark.parametrize("form", [list, np.array, pd.Series, set, np.float64, np.str_])
def test_integer_identifiers_in_any_form(form):
    genes = [1, 2, 3, 6]
    genes = np.array(genes, dtype=form) if form in (np.float64, np.str_) else form(genes)
    assert enrich(genes, {"S": np.arange(1, 6)}, range(1, 21))["pvalue"].item() == P


def test_genes_outside_the_universe_are_dropped_and_counted():
    sets = {"S": [*SETS["S"], "X1", "X2", " G1 ", None], "T": ["X3"], "U": []}
    table = enrich([*LIST, "X1", np.nan], sets, UNIVERSE * 2)
    assert table["pvalue"].item() == P
    assert table.attrs["dropped"] == {"list": 1, "universe": 0, "gene_sets": 3}
    assert "Dropped 1 from the list, outside the universe: 'X1'" in repr(table.head())


def test_write_report(tmp_path):
    enrich(LIST, SETS, UNIVERSE).write_report(tmp_path)
    assert pd.read_csv(tmp_path / "enrichment.csv")["pvalue"].item() == P
    assert "3 genes where 1.00 were expected" in (tmp_path / "report.html").read_text("utf-8")


def test_repeated_genes_count_once():
    table = enrich(named([1, 1, 2, 6]), SETS, UNIVERSE)
    assert table["pvalue"].item() == pytest.approx(0.140350877193, abs=1e-12)


def test_sets_with_no_overlap_count_towards_the_fdr():
    sets = {"T": named(range(11, 16)), **SETS, "U": named(range(16, 21)), "V": ["G1"]}
    table = enrich(LIST, sets, UNIVERSE, min_size=2)
    assert table.index.tolist() == ["S", "T", "U"]
    assert table.loc["S", "fdr"] == pytest.approx(0.0959752321981, abs=1e-12)
    assert enrich(LIST, sets, UNIVERSE, max_size=4).index.tolist() == ["V"]


def test_underflow():
    table = enrich(range(500), {"S": range(500)}, range(20_000))
    assert table["log10_pvalue"].item() == pytest.approx(-1013.69683987, abs=1e-8)


def test_metacore_printed_table():
    row = enrich(range(914, 914 + 426), {"S": range(959)}, range(23_844)).loc["S"]
    assert row["overlap"] == 45
    assert f"{row['expected']:.2f} {row['z']:.3f} {row['pvalue']:.2e}" == "17.13 6.934 4.02e-09"


def test_tails_equal_phyper(rscript, tmp_path):
    rng = np.random.default_rng(0)
    cases = []
    for total in (7, 300, 22_283, 200_000):
        for _ in range(300):
            size, n = np.exp(rng.uniform(0, np.log(total), 2)).astype(int)
            anywhere = rng.integers(max(0, size + n - total), min(size, n) + 1)
            likely = rng.hypergeometric(size, total - size, n)
            cases += [(r, size, n, total) for r in (anywhere, likely)]
    np.savetxt(tmp_path / "cases", cases, fmt="%d")
    code = """x <- read.table(commandArgs(TRUE))
        cat(sprintf("%.17g", phyper(x$V1 - 1, x$V2, x$V4 - x$V2, x$V3, FALSE, log.p = TRUE)))"""
    theirs = np.array(rscript(code, tmp_path / "cases").split(), dtype=float)
    ours = [log_upper_tails(np.array([r]), np.array([s]), n, total)[0] for r, s, n, total in cases]
    # A difference of logarithms is a relative difference of p-values.
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-10)


def test_every_small_tail_equals_its_twin():
    for size, n in np.ndindex(10, 10):
        ours = log_upper_tails(np.arange(11), np.full(11, size), n, 9)
        expected = [reference.log_upper_tail(r, size, n, 9) for r in range(11)]
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-13)


some_genes = st.lists(st.integers(1, 24), max_size=30).map(named)


@given(some_genes, st.lists(some_genes, max_size=6))
def test_equals_its_twin(genes, members):
    genes, sets = [*genes, "G1"], {**SETS, **dict(enumerate(members))}
    before = pickle.dumps((genes, sets))
    table, expected = enrich(genes, sets, UNIVERSE), reference.enrich(genes, sets, UNIVERSE)
    assert pickle.dumps((genes, sets)) == before
    assert set(table.index) == set(expected)
    for name, (shared, size, pvalue) in expected.items():
        row = table.loc[name]
        assert (row["overlap"], row["size"]) == (len(shared), size)
        assert row["genes"] == ";".join(sorted(shared))
        assert row["pvalue"] == pytest.approx(pvalue, rel=1e-12)
    assert table["pvalue"].round(10).is_monotonic_increasing
    np.testing.assert_allclose(table["fdr"], false_discovery_control(table["pvalue"]))


def test_every_form_of_collection_and_universe_gives_one_table():
    sets = {**SETS, "T": named(range(4, 12))}
    expected, prepared = enrich(LIST, sets, UNIVERSE), prepare_gene_sets(sets)
    assert dict(prepared) == sets
    table = prepared.to_frame()
    forms = [prepared, table, table[["gene", "set"]], table.set_index("set"), pd.Series(sets)]
    for form in [*forms, table.set_axis([0, 1], axis=1), pickle.loads(pickle.dumps(prepared))]:
        pd.testing.assert_frame_equal(enrich(LIST, form, UNIVERSE), expected)
    for universe in (SimpleNamespace(features=pd.Index(UNIVERSE)), pd.DataFrame(columns=UNIVERSE)):
        pd.testing.assert_frame_equal(enrich(LIST, prepared, universe), expected)
    with pytest.raises(ValueError, match="positions among distinct genes"):
        dataclasses.replace(prepared, genes=["G1"])


PROBES = pd.DataFrame(
    [(f"{g}_{n}_at", str(100 + g), f"G{g}") for g in range(1, 21) for n in range(g % 3 + 1)]
    + [("90_at", "101 /// 102", "G1 /// G2"), ("91_at", "---", None)]
    + [("92_at", "103", "G3"), ("92_at", "104", "G4")],
    columns=["probeset", "entrez", "symbol"],
)
PROBE_LIST = ["1_0_at", "1_1_at", "2_2_at", "3_0_at", "6_0_at", "90_at", "91_at", "92_at"]


@pytest.mark.parametrize("sets", [SETS, {"S": range(101, 106)}])
@pytest.mark.parametrize("table", [PROBES, PROBES.set_index("probeset"), PROBES.reset_index()])
def test_probes_of_one_gene_count_once(sets, table):
    result = enrich(PROBE_LIST, sets, PROBES["probeset"], annotation=table)
    assert (result["pvalue"].item(), result["genes"].item()) == (P, "G1;G2;G3")
    assert result.attrs["dropped"] == {"list": 3, "universe": 3, "gene_sets": 0}


def test_row_numbers_are_not_taken_for_entrez_ids():
    with pytest.raises(ValueError, match="no column of the annotation matches the Entrez IDs"):
        enrich(PROBE_LIST, {"S": range(5)}, PROBES["probeset"], annotation=PROBES.reset_index())


def test_spreadsheet_dates_are_reported_and_not_guessed():
    sets, universe = {"S": ["G1", "MARCH2", "MARC2"]}, [*UNIVERSE, "MARCH2", "MARC2", "7-Sep"]
    with pytest.warns(UserWarning, match="'2-Mar' in the list: a spreadsheet"):
        table = enrich(["G1", "2-Mar"], sets, universe)
    assert table["genes"].item() == "G1"
    assert "'7-Sep' in the universe" in repr(table)


MOUSE = ["C3", "Esr1", "Gata3", "Foxa1", "Xbp1"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((LIST, SETS), {}, "universe is required"),
        ((LIST, {"S": [1, 2]}, UNIVERSE), {}, "gene symbols and the second like Entrez IDs"),
        ((LIST, {"S": [*range(30), "G1"]}, UNIVERSE), {}, "second like Entrez IDs"),
        (([1, 2], SETS, UNIVERSE), {}, "the list .* do not match those of the universe"),
        ((MOUSE[:2], {"S": [g.upper() for g in MOUSE]}, MOUSE), {}, "letter case"),
        (([], SETS, UNIVERSE), {}, "no genes to test"),
        ((LIST, SETS, []), {}, "universe is empty"),
        (("G1", SETS, UNIVERSE), {}, "must be a list of genes"),
        ((LIST, {"S": "G1"}, UNIVERSE), {}, "must be a list of genes"),
        ((LIST, {"S": [["G1"]]}, UNIVERSE), {}, "gene names or numbers"),
        ((LIST, {}, UNIVERSE), {}, "hold no genes"),
        ((LIST, PROBES, UNIVERSE), {}, "two columns"),
        ((pd.Series(0.3, LIST), SETS, UNIVERSE), {}, "0.3 is not a gene"),
        ((pd.Series(True, LIST), SETS, UNIVERSE), {}, "True is not a gene"),
        (([1], {"S": [1]}, pd.DataFrame(np.eye(3))), {}, "only numbered"),
        (([1], {"S": [1]}, SimpleNamespace(features=pd.Index([0, 1], name="f"))), {}, "numbered"),
        ((LIST, SETS, UNIVERSE), {"min_size": 6}, "within the size limits"),
        ((LIST, SETS, UNIVERSE), {"engine": "x"}, "engine must be"),
        (
            (PROBE_LIST, SETS, PROBES["probeset"]),
            {"annotation": PROBES.assign(alias=PROBES["symbol"].shift())},
            "all match the gene sets",
        ),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        enrich(*arguments, **options)
