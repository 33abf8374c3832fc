import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

from validomics.bioc import annotation
from validomics.bioc.session import MissingRError, call
from validomics.pathways.enrichment import enrich
from validomics.pathways.proteins import protein_functions

pytestmark = pytest.mark.usefixtures("needs_r")

CELL_CYCLE = {"CCNB1": "891", "CCNB2": "9133", "CDK1": "983", "BUB1": "699", "PLK1": "5347"}
RETIRED = "6"  # no longer an Entrez gene


@pytest.fixture(scope="module")
def universe():
    sample = np.random.default_rng(0).choice(np.arange(10, 11_000), 300, replace=False)
    return list(dict.fromkeys([*CELL_CYCLE.values(), RETIRED, *map(str, sample)]))


@pytest.fixture(scope="module")
def limma(rscript, universe):
    """goana's and kegga's tables, from a separate R that reads the package by AnnotationDbi."""
    code = """universe <- commandArgs(TRUE); genes <- universe[1:30]
        links <- AnnotationDbi::toTable(org.Hs.eg.db::org.Hs.egPATH)
        links$path_id <- paste0("map", links$path_id)
        kegg <- limma::kegga(genes, universe, gene.pathway = links, pathway.names = links[2:1])
        go <- limma::goana(genes, universe)
        write.csv(rbind(go, cbind(Term = "", Ont = "KEGG", kegg[-1])))"""
    return pd.read_csv(io.StringIO(rscript(code, *universe)), index_col=0)


@pytest.mark.parametrize(("sets", "parts"), [("GO", "BP CC MF"), ("go:mf", "MF"), ("KEGG", "KEGG")])
def test_equals_goana_and_kegga(limma, universe, sets, parts):
    table = enrich(universe[:30], sets, universe)
    expected = limma[limma["Ont"].isin(parts.split())]
    assert set(table.index) == set(expected.index)
    expected = expected.loc[table.index]
    np.testing.assert_array_equal(table[["overlap", "size"]], expected[["DE", "N"]])
    np.testing.assert_allclose(table["pvalue"], expected["P.DE"], rtol=1e-10)
    if sets != "KEGG":
        assert table["term"].tolist() == expected["Term"].tolist()


@pytest.mark.parametrize("sets", ["GO:MF", "KEGG"])
def test_the_limma_engine_gives_the_same_table(universe, sets):
    native, limma = (
        enrich(universe[:30], sets, universe, min_size=2, engine=engine).sort_index()
        for engine in ("native", "limma")
    )
    pd.testing.assert_frame_equal(limma, native, rtol=1e-10, atol=1e-14)


def test_the_limma_engine_survives_odd_names_and_underflow():
    universe = ["a", "a.b", *(f"g{i}" for i in range(5000))]
    sets = {"b.c": ["a"], "c": ["a.b"], 'stop("x")': universe[:400]}
    native, limma = (enrich(universe[:400], sets, universe, engine=e) for e in ("native", "limma"))
    pd.testing.assert_frame_equal(limma, native, rtol=1e-10)
    assert limma["log10_pvalue"].iloc[0] < -600


@pytest.fixture(scope="module")
def genes(universe):
    table = annotation.identifier_table().drop_duplicates("entrez")
    table = table[~table["symbol"].duplicated(keep=False)].set_index("entrez", drop=False)
    return table.loc[[gene for gene in universe if gene in table.index]]


def test_symbols_and_probe_tables_reach_entrez_sets(genes):
    assert genes["symbol"].head().tolist() == list(CELL_CYCLE)
    expected = enrich(genes["entrez"][:5], "KEGG", genes["entrez"])
    by_symbol = enrich(list(CELL_CYCLE), "KEGG", genes["symbol"])
    assert by_symbol.loc["map04110", "genes"] == "BUB1;CCNB1;CCNB2;CDK1;PLK1"
    probes = dict(zip(genes["entrez"] + "_at", genes["symbol"], strict=True))
    by_probe = enrich(list(probes)[:5], "KEGG", list(probes), annotation=probes)
    pd.testing.assert_frame_equal(by_probe, by_symbol)
    pd.testing.assert_series_equal(by_symbol["pvalue"], expected["pvalue"])


@pytest.fixture
def chip_package(tmp_path, genes):
    """An installed package with the `probes` table of AnnotationDbi's HUMANCHIP_DB schema."""
    source = tmp_path / "source"
    (source / "inst/extdata").mkdir(parents=True)
    (source / "NAMESPACE").touch()
    (source / "DESCRIPTION").write_text(
        "Package: toychip.db\nVersion: 1.0\nDepends: R (>= 2.7.0), org.Hs.eg.db (>= 3.0.0)\n"
    )
    rows = [(f"{gene}_{n}_at", gene, 0) for gene in genes["entrez"] for n in (1, 2)]
    rows += [("both_at", "891", 1), ("both_at", "983", 1), ("none_at", None, 0)]
    with closing(sqlite3.connect(source / "inst/extdata/toychip.sqlite")) as database, database:
        database.execute("CREATE TABLE probes (probe_id, gene_id, is_multiple)")
        database.executemany("INSERT INTO probes VALUES (?, ?, ?)", rows)
    script = tmp_path / "install.R"
    script.write_text("""
        install <- function(source, library) {
          flags <- c("--no-test-load", "--no-docs", "--no-byte-compile")
          utils::install.packages(source, library, NULL, INSTALL_opts = flags, quiet = TRUE)
          .libPaths(c(.libPaths(), library))
        }""")
    call(script, "install", source=str(source), library=str(tmp_path))
    return "toychip.db", list(dict.fromkeys(row[0] for row in rows))


def test_a_chip_package_maps_its_probes(chip_package, genes):
    package, probes = chip_package
    table = enrich([*probes[:10], "both_at", "none_at"], "KEGG", probes, annotation=package)
    pd.testing.assert_frame_equal(table, enrich(list(CELL_CYCLE), "KEGG", genes["symbol"]))
    assert table.attrs["dropped"]["list"] == 2


def test_protein_functions(limma, universe):
    table = protein_functions(universe[:30], universe)
    terms = {"transcription factors": "GO:0003700", "receptors": "GO:0038023"}
    terms |= {"kinases": "GO:0016301", "proteases": "GO:0008233", "ligands": "GO:0048018"}
    counts = limma.loc[list(terms.values()), ["DE", "N"]]
    np.testing.assert_array_equal(table.loc[list(terms), ["overlap", "size"]], counts)
    assert "983" in table.loc["kinases", "genes"].split(";")
    assert "983" not in table.loc["other enzymes", "genes"].split(";")
    assert len(set(";".join(table["genes"]).split(";")) - {""}) == table.attrs["list_size"]
    null = hypergeom(table.attrs["universe_size"], table["size"], table.attrs["list_size"])
    expected = np.where(table["z"] < 0, null.cdf(table["overlap"]), null.sf(table["overlap"] - 1))
    assert set(table["tail"]) == {"lower", "upper"}
    np.testing.assert_allclose(table["pvalue"], expected, rtol=1e-10)


def test_an_absent_package_is_named_with_its_install_command():
    with pytest.raises(MissingRError, match=r'BiocManager::install\("nosuchchip.db"\)'):
        enrich(["1_at"], "KEGG", ["1_at"], annotation="nosuchchip.db")
