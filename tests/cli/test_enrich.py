from pathlib import Path

import pandas as pd
import pytest

from validomics.cli import main

GENES = [f"G{i}" for i in range(1, 21)]
NAME = "=<script>$^$"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list.txt").write_text("G1\nG2\nG3\nG6\n2-Mar\n")
    Path("all.txt").write_text("\n".join(["gene", *GENES]))
    Path("sets.gmt").write_text("\t".join([NAME, "na", *GENES[:5]]))


def enrich(options):
    return main(["enrich", "list.txt", "-o", "out", *options.split()])


def pvalue():
    return pd.read_csv("out/enrichment.csv")["pvalue"].item()


def test_writes_a_table_and_a_report_and_keeps_them(capsys):
    assert enrich("--universe all.txt --sets sets.gmt") == 0
    assert pvalue() == pytest.approx(0.031991744066)
    assert pd.read_csv("out/enrichment.csv")["set"].item() == f"'{NAME}"
    page = Path("out/report.html").read_text("utf-8")
    assert "=&lt;script&gt;" in page and "<script>" not in page
    assert "'2-Mar' in the list" in capsys.readouterr().out
    assert enrich("--universe all.txt --sets sets.gmt") == 2
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize("transposed", [False, True])
def test_a_matrix_supplies_the_universe(transposed):
    matrix = pd.DataFrame(7.5, index=GENES, columns=["s1", "s2", "s3"])
    (matrix.T if transposed else matrix).to_csv("matrix.csv")
    assert enrich("--expression matrix.csv --sets sets.gmt --no-report") == 0
    assert pvalue() == pytest.approx(0.031991744066)


def test_an_annotation_mends_identifiers_that_do_not_match(capsys):
    Path("entrez.gmt").write_text("S\tna\t101\t102\t103\t104\t105\n")
    assert enrich("--universe all.txt --sets entrez.gmt") == 2
    assert "Entrez IDs" in capsys.readouterr().err
    ids = {"symbol": GENES, "entrez": range(101, 121), "old": range(120, 100, -1)}
    pd.DataFrame(ids).to_csv("ids.csv")
    options = "--universe all.txt --sets entrez.gmt --no-report --annotation ids.csv"
    assert enrich(options) == 2
    assert enrich(f"{options} --annotation-columns symbol entrez") == 0
    assert pvalue() == pytest.approx(0.031991744066)


def test_bioconductor_needs_no_gmt_file(needs_r):
    Path("list.txt").write_text("CDK1\nPLK1\nBUB1\n")
    Path("all.txt").write_text("CDK1 PLK1 BUB1 ESR1 GATA3 KRT5 ACTB GAPDH CD8A MMP9")
    assert enrich("--universe all.txt --sets KEGG --engine limma --protein-functions") == 0
    assert pd.read_csv("out/enrichment.csv", index_col=0).loc["map04110", "overlap"] == 3
    proteins = pd.read_csv("out/protein_functions.csv", index_col=0)
    assert proteins.loc["kinases", "genes"] == "BUB1;CDK1;PLK1"
