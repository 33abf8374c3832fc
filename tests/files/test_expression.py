import gzip
import lzma
from contextlib import suppress
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validomics.base import limits
from validomics.files import matrix, read_expression
from validomics.files.matrix import MatrixReader

SAMPLES, GENES = ["007", "1e5", "MB-1"], ["NA", "1007_s_at", "TP53", "7157"]
VALUES = [[7.25, -0.5, 1234.5], [8.0, np.nan, 1e-07], [9.125, 3.0, 4.75], [1.5, 2.5, np.nan]]
CLEAN = (
    "gene,007,1e5,MB-1\nNA,7.25,-0.5,1234.5\n1007_s_at,8,NA,1e-07\n"
    "TP53,9.125,3,4.75\n7157,1.5,2.5,NA\n"
)
TABS = CLEAN.replace(",", "\t")


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def second_column(name, value):
    header, body = TABS.split("\n", 1)
    body = each_line(body, lambda line: line.replace("\t", f"\t{value}\t", 1))
    return header.replace("gene", name) + "\n" + body


FORMS = {
    "clean": CLEAN,
    "tabs": TABS,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": TABS.replace(".", ","),
    "quoted decimal commas": each_line(
        TABS.replace(".", ","), lambda line: '"' + line.replace("\t", '","') + '"'
    ),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "titles": "Study 7, final export\nby the core lab\n\n" + CLEAN,
    "title as long as R's header": "Study 7, final, export\n" + CLEAN,
    "padded titles": "Study 7,,,\n,,,\n" + CLEAN + ",,,\n",
    "comments": "# a, b, c, d\n" + CLEAN + "# end\n",
    "commented header": "#" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n "),
    "empty cells": CLEAN.replace(",NA", ","),
    "other gaps": TABS.replace("\tNA\t", "\tnull\t").replace("\tNA\n", "\t#N/A\n"),
    "empty corner": CLEAN.removeprefix("gene"),
    "short header": TABS.removeprefix("gene\t"),
    "last separator": each_line(CLEAN, lambda line: line + ","),
    "empty first column": each_line(CLEAN, lambda line: "," + line),
    "descriptions": second_column("probe\tGene Title", '"kinase, 2"'),
    "GCT": "#1.2\n4\t3\n" + second_column("Name\tDescription", "na"),
    "cBioPortal": second_column("Hugo_Symbol\tEntrez_Gene_Id", "12").replace("7157\t12", "\t7157"),
    "GEO": '!Series_title\t"a"\n\n!series_matrix_table_begin\n'
    + TABS
    + "!series_matrix_table_end\n",
}


@pytest.fixture
def read(tmp_path):
    def call(text, **options):
        (tmp_path / "x.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_expression(tmp_path / "x.txt", **options)

    return call


def assert_clean(frame):
    assert (list(frame.index), list(frame.columns)) == (SAMPLES, GENES)
    np.testing.assert_array_equal(frame.to_numpy().T, VALUES)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, partial(lzma.compress, preset=0)])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(read, form, pack):
    assert_clean(read(pack(FORMS[form].encode())))


def test_workbooks(tmp_path, read):
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("values")
    for row in [["A title"], [], ["gene", *SAMPLES]]:
        sheet.append(row)
    for gene, row in zip([*GENES[:3], 7157], VALUES, strict=True):
        sheet.append([gene, *(None if np.isnan(v) else v for v in row)])
    book.save(path := tmp_path / "x.xlsx")
    assert_clean(read_expression(path))
    assert_clean(read(gzip.compress(path.read_bytes())))
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(ValueError, match="tables on the sheets 'values', 'values Copy'"):
        read_expression(path)
    assert_clean(read_expression(f"{path}#values"))


def test_what_r_writes(tmp_path, rscript):
    (tmp_path / "clean").write_text(CLEAN)
    code = """setwd(commandArgs(TRUE)[1])
    d <- read.csv("clean", check.names = FALSE, na.strings = "", colClasses = "character")
    x <- suppressWarnings(sapply(d[-1], as.numeric)); rownames(x) <- d$gene
    write.table(x, "a.r"); write.table(x, "b.r", sep = "\\t", quote = FALSE, na = "")
    write.csv(x, "c.r"); write.csv2(x, "d.r"); write.table(x, "e.r", dec = ",")
    write.csv(data.frame(gene = d$gene, x, check.names = FALSE, row.names = NULL), "f.r")
    write.table(x[, 1, drop = FALSE], "one", sep = "\\t")"""
    rscript(code, tmp_path)
    for name in "abcdef":
        assert_clean(read_expression(tmp_path / f"{name}.r"))
    assert read_expression(tmp_path / "one").loc["007"].tolist() == [7.25, 8, 9.125, 1.5]


def test_a_total_row_is_no_gene(read):
    with pytest.warns(UserWarning, match="'Total', was skipped"):
        assert_clean(read(CLEAN + "Total,1,2,3\n"))


def test_htseq_counters_are_no_genes(read):
    with pytest.warns(UserWarning, match="unassigned reads"):
        found = read("gene,a,b\nESR1,5,6\nTP53,7,8\n__no_feature,900,800\n__ambiguous,9,8\n")
    assert list(found) == ["ESR1", "TP53"]


@pytest.mark.parametrize(
    "top", ["Cohort A, wave 2\n\nPt 0", "# note\nPt 0", "A, B\n\n,Pt 0", "Pt 0"]
)
def test_one_patients_matrix_under_a_title(read, top):
    found = read(f"{top}\nESR1,11\nTP53,5.9\nKRT5,7.3\n")
    assert found.to_dict("index") == {"Pt 0": {"ESR1": 11, "TP53": 5.9, "KRT5": 7.3}}


def test_two_possible_headers_are_refused(read):
    with pytest.raises(ValueError, match="line 1 or line 2 could be the header"):
        read("My data\narray;201\nESR1;11\nTP53;5.9\nKRT5;7.3\n")


def test_orientation(read):
    turned = read(CLEAN).to_csv()
    assert_clean(read(turned, samples=SAMPLES))
    assert_clean(read(turned, features=["TP53"]))
    assert_clean(read(turned, genes_in="columns"))
    assert list(read(turned).index) == GENES
    with pytest.raises(ValueError, match="match no sample"):
        read(CLEAN, samples=["other"])
    with pytest.raises(ValueError, match="both its rows and its columns"):
        read(",1,2\n1,0.5,0.7\n2,0.1,0.2\n", samples=[1, 2])


def test_repeated_genes_are_averaged_but_dates_are_not(read):
    with pytest.warns(UserWarning) as told:
        frame = read("g,a,b\nX,1,NA\n2-Mar,5,6\nX,3,4\n2-Mar,7,8\nMARCH2,0,0\n")
    assert frame.to_dict("list") == {
        "X": [2, 4], "2-Mar": [5, 6], "2-Mar (2)": [7, 8], "MARCH2": [0, 0]
    }  # fmt: skip
    assert "spreadsheet: '2-Mar'." in str(told[0].message)
    assert "mean" in str(told[1].message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("g,a,b\n", "no rows"),
        (CLEAN.replace("MB-1", "007"), "repeats the sample IDs '007'"),
        (CLEAN.replace("4.75", "low"), "line 4, column 'MB-1': 'low' is not a number"),
        (CLEAN.replace("4.75", "true"), "line 4, column 'MB-1'"),
        (CLEAN.replace("4.75", "1NA"), "line 4, column 'MB-1'"),
        (CLEAN.replace("4.75", "-Inf"), "line 4, column 'MB-1': the value is infinite"),
        (CLEAN.replace(",4.75", ""), "line 4: 'TP53' has 3 cells"),
        (CLEAN.replace("4.75", "4,75"), "line 4: 'TP53' has 5 cells"),
        (TABS.replace("4.75", "4,75"), "decimal point used elsewhere"),
        ("g\ta\tb\nX\t1,234\t12\nY\t7\t2,500\n", "decimals or thousands"),
        ("a,b,gene\n1,2,TP53\n3,4,ESR1\n", "first column should name the rows"),
        (CLEAN.split("\n", 1)[1], "header should name the columns"),
        (FORMS["GCT"].replace("4\t3\n", "5\t3\n"), "states 5 rows"),
        (FORMS["GEO"].removesuffix("!series_matrix_table_end\n"), "cut short"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged or cut short"),
        (CLEAN.replace("TP53", "é").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=rf"x\.txt.*{message}"):
        read(text)


@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(1, 90), st.integers(1, 6)),
    style=st.sampled_from([",.", "\t.", "\t,", ";,", ";."]),
    gap=st.sampled_from(["", "NA", "NaN", "null", "N/A"]),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_what_pandas_writes_reads_back_exactly(tmp_path_factory, seed, shape, style, gap, ending):
    random = np.random.default_rng(seed)
    values = random.normal(size=shape) * 10.0 ** random.integers(-20, 20, shape)
    values[1:][random.random(shape)[1:] < 0.2] = np.nan
    genes = [f"g{i}" + random.choice(["", " x", ",1", ";", '"', "é"]) for i in range(shape[0])]
    frame = pd.DataFrame(values, genes, [f"s{i}" for i in range(shape[1])])
    path = tmp_path_factory.getbasetemp() / "random.txt"
    frame.to_csv(path, sep=style[0], decimal=style[1], na_rep=gap, lineterminator=ending)
    found = read_expression(path)
    assert (list(found.columns), list(found.index)) == (genes, list(frame.columns))
    np.testing.assert_array_equal(found.to_numpy().T, values)


@pytest.mark.parametrize(
    "form", ["clean", "tabs", "decimal commas", "CRLF", "empty cells", "GCT", "GEO"]
)
@pytest.mark.parametrize("by_pandas", [False, True])
def test_usual_forms_never_go_cell_by_cell(read, form, by_pandas, monkeypatch):
    monkeypatch.setattr(matrix, "_PANDAS_IS_EXACT", by_pandas)
    monkeypatch.delattr(MatrixReader, "_by_cell")
    assert_clean(read(FORMS[form]))


@pytest.mark.parametrize("by_pandas", [False, True])
@pytest.mark.parametrize(
    "lines", ["True,False", "1,2 3", "1,,2", "1,", '1,"2', "1,2\0" + "3", "1,2\r3", "1,2;3;4,5,6"]
)
def test_either_library_refuses_what_is_not_two_numbers_a_line(lines, by_pandas, monkeypatch):
    monkeypatch.setattr(matrix, "_PANDAS_IS_EXACT", by_pandas)
    with suppress(ValueError):
        assert matrix._parse(lines.encode().split(b";"), b",", set(), None).shape[1] != 2


def test_more_rows_than_the_first_lines_suggest(read):
    rows = [f"g{i},{i}{'.0000000000000000000' * (i < 60)},1\n" for i in range(30_000)]
    np.testing.assert_array_equal(read("g,a,b\n" + "".join(rows)).loc["a"], np.arange(30_000))
    with pytest.raises(ValueError, match="line 30002, column 'b'"):
        read("g,a,b\n" + "".join(rows) + "z,1,x\n")


def test_a_file_too_large_is_refused_before_its_body_is_read(read, monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 10**6)
    monkeypatch.delattr(MatrixReader, "_pieces")
    text = "g" + "".join(f",s{i}" for i in range(1000)) + ("\nx" + ",1" * 1000) * 10_000
    with pytest.raises(limits.LimitError, match="needs about 81 MB"):
        read(text)


def test_real_matrix_equals_pandas(data_dir):
    path = data_dir / "maqc/expression.csv.gz"
    expected = pd.read_csv(path, index_col=0, dtype=str).map(float)
    np.testing.assert_array_equal(read_expression(path, genes_in="columns"), expected)
