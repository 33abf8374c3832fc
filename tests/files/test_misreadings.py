"""Files that hold more than genes and samples, or that could be read in two ways."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest

from validomics.data.patients import repeated_patients
from validomics.files import (
    find_column,
    match_ids,
    read_cohort,
    read_expression,
    read_samples,
    read_table,
)

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="t.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_stars_counters_are_no_genes():
    with pytest.warns(UserWarning, match="'N_unmapped', 'N_multimapping'"):
        counts = read_expression(CASES / "star_merged.tsv")
    assert counts.to_numpy().T.tolist() == [[5, 6, 7], [1, 0, 3]]


@pytest.mark.parametrize("name", ["__no_feature", "no_feature", "N_ambiguous", "X__ambiguous"])
def test_counters_are_found_anywhere_and_either_way_up(saved, name):
    by_gene = saved(f"gene,a,b\nG1,1,2\n{name},90,80\nG2,3,4\n")
    by_sample = saved(f"sample,G1,{name},G2\na,1,90,3\nb,2,80,4\n", "turned.csv")
    for cohort in read_cohort(by_gene), read_cohort(by_sample, genes_in="columns"):
        assert cohort.expression.to_dict("list") == {"G1": [1, 2], "G2": [3, 4]}


def test_annotation_columns_are_no_samples():
    trailing = read_cohort(CASES / "trailing_length.tsv")
    assert trailing.expression["AAA"].to_dict() == {"s1": 5, "s2": 6, "s3": 7}
    assert all(name in " ".join(trailing.notes) for name in ("'Length'", "'EntrezID'"))
    assert read_expression(CASES / "gistic.tsv")["AAA"].to_dict() == {"s1": 0.1, "s2": -0.2}


@pytest.mark.parametrize(
    "name",
    ["gene_length", "ENTREZ_GENE_ID", "Chr", "MGI ID", "txStart", "GC content", "log2FoldChange"],
)
@pytest.mark.parametrize("at", [1, 2, 3])
def test_an_annotation_column_may_stand_anywhere(saved, name, at):
    rows = [["gene", "a", "b"], ["G1", "1", "2"], ["G2", "3", "4"]]
    for row, cell in zip(rows, [name, "7", "9"], strict=True):
        row.insert(at, cell)
    found = read_cohort(saved("\n".join(map(",".join, rows)))).expression
    assert found.to_dict("index") == {"a": {"G1": 1, "G2": 3}, "b": {"G1": 2, "G2": 4}}


def test_samples_with_short_names_stay(saved):
    found = read_cohort(saved("gene,pos,B,F,Length\nG1,1,2,3,900\nG2,3,4,5,700\n"))
    assert list(found.expression.index) == ["pos", "B", "F"]


def test_a_gene_named_like_a_measure_stays(saved):
    found = read_expression(saved("id,GC,MAX\na,1.5,2\nb,2.5,3\n"), genes_in="columns")
    assert list(found) == ["GC", "MAX"]


@pytest.mark.parametrize(
    "header",
    [
        "Sample Chromosome Start End Num_Probes Segment_Mean",
        "Name Length EffectiveLength TPM NumReads",
        "gene baseMean log2FoldChange lfcSE stat pvalue padj",
        "gene logFC AveExpr t P.Value adj.P.Val B",
        "gene_id unstranded stranded_first stranded_second tpm_unstranded",
    ],
)
def test_tables_with_no_samples_are_refused(saved, header):
    values = "\t1.5" * header.count(" ")
    with pytest.raises(ValueError, match=r"segments|no column for each sample"):
        read_expression(saved(header.replace(" ", "\t") + f"\nG1{values}\nG2{values}\n"))


def test_segments_are_refused():
    with pytest.raises(ValueError, match="copy-number segments"):
        read_expression(CASES / "segments.seg")


def test_samples_are_matched_to_their_files():
    cohort = read_cohort(CASES / "fc_paths.tsv", CASES / "fc_samples.csv", outcomes=["group"])
    assert cohort.expression["AAA"].to_dict() == {"s1": 5, "s2": 6}
    files = [r"C:\scans\a.CEL.gz", "b_Aligned.sortedByCoord.out.bam", "c/Aligned.out.bam"]
    files += ["d.sorted.bam", "run1/e.bam", "run2/e.bam", "other/f"]
    assert match_ids(files, "abcdef").tolist() == [0, 1, 2, 3, -1, -1, -1]


def test_gct_marks_gaps_with_minus_666(saved):
    cohort = read_cohort(CASES / "gct_minus666.gct", outcomes=["response"])
    assert cohort.samples["response"].to_dict() == {"a": 1, "b": 0, "d": 1}
    np.testing.assert_array_equal(cohort.samples["age"], [50, np.nan, 70])
    values = read_expression(saved("#1.3\n1\t2\t0\t0\nid\ta\tb\ng1\t-666\t2\n"))
    np.testing.assert_array_equal(values["g1"], [np.nan, 2])


def test_gct_has_no_quoting(saved):
    text = (CASES / "gct_open_quote.gct").read_text()
    closed_later = text.replace("other", 'other"').replace("\n", "\r\n")
    for form in text, closed_later, text.replace("g2", '"g2"').replace("\t6", '\t"6"'):
        found = read_expression(saved(form))
        assert found.to_dict("list") == {"g1": [1, 2], "g2": [3, 4], "g3": [5, 6]}


@pytest.mark.parametrize("first", ['disc 5"', '5" disc', '"wide" disc', "two\r\nlines", "a\tb"])
def test_geo_cells_hold_what_submitters_typed(saved, first):
    text = '!Series_title\t"x"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\n'
    text += "!Sample_data_processing" + '\t"pgf file\r\n"' * 3 + "\n"
    text += f'!Sample_characteristics_ch1\t"size: {first}"\t"size: b"\t"size: c"\n'
    text += '!Sample_characteristics_ch1\t"er: pos"\t"er: neg"\t"er: pos"\n'
    samples = read_samples(saved(text + "!series_matrix_table_begin\n"))
    assert samples["size"].tolist() == [" ".join(first.split()), "b", "c"]
    assert samples["er"].tolist() == ["pos", "neg", "pos"]


def test_a_repeated_column_matters_only_if_it_is_asked_for(saved):
    path = saved("id,note,er,note\na,x,1,y\nb,z,0,w\n")
    table = read_samples(path, columns=["er"])
    assert list(table) == ["note (1)", "note (2)", "er"]
    with pytest.raises(ValueError, match="no column 'note'"):
        find_column(table, "note")
    with pytest.raises(ValueError, match="two different columns named 'note'"):
        read_samples(path, columns=["Note"])


def test_points_that_may_mark_thousands_are_refused(saved):
    for gap in ("7", "NA"):
        path = saved(f"id\tdays\na\t1.200\nb\t950\nc\t3.041\nd\t{gap}\n")
        for read in read_samples, read_expression:
            with pytest.raises(ValueError, match=r"'1\.200' could mark decimals or thousands"):
                read(path)
    for other in ("950.000", "0.5", "2000"):
        assert read_samples(saved(f"id\tx\na\t1.200\nb\t{other}\n"))["x"]["a"] == 1.2


def test_a_pasted_tables_fence_is_no_row(saved):
    assert list(read_samples(saved("```csv\nid,x\na,1\nb,2\n```\n")).index) == ["a", "b"]


def test_the_gdcs_gap_is_no_label(saved):
    table = read_samples(saved("id\tstage\tihc\na\t'--\t--\nb\tII\t++\n"))
    assert table.isna().to_dict("list") == {"stage": [True, False], "ihc": [False, False]}


@pytest.mark.parametrize(
    ("read", "text", "columns"),
    [
        (read_expression, "Counts, run 1, final\ntag,101,102\nMYC,5,7\nKIT,8,9\n", ["MYC", "KIT"]),
        (read_expression, "Exported,2024\nMarker,101\nMyc,20\nKit,33\nEgfr,4\n", None),
        (read_samples, "Study,Oslo\nwho,er\nann,pos\nbob,neg\ncat,pos\ndan,neg\n", ["er"]),
        (read_samples, "Patients\nname,er\nann,pos\nbob,neg\n", ["er"]),
    ],
)
def test_a_title_that_fits_as_the_header_is_settled_by_the_user(saved, read, text, columns):
    with pytest.raises(ValueError, match=r"line 1 or line 2 could be the header.*header_line"):
        read(saved(text))
    assert list(read(saved(text), header_line=2)) == (columns or ["Myc", "Kit", "Egfr"])


def test_the_header_and_separator_of_each_file_can_be_stated(saved):
    matrix = saved("id:x:y\n\ngene:a:b\nG1:1,5:2\nG2:3:4\n")
    samples = saved("made today\nid~er\nb~1\na~0\n", "samples.txt")
    cohort = read_cohort(
        matrix, samples, header_line=3, separator=":", samples_header_line=2, samples_separator="~"
    )
    assert cohort.expression["G1"].to_dict() == {"a": 1.5, "b": 2}
    assert cohort.samples["er"].tolist() == [0, 1]
    assert list(read_table(saved("a,b\tc\n1,2\t3\n"), separator="tab")) == ["a,b", "c"]
    with pytest.raises(ValueError, match="line 4, column 'b'"):
        read_expression(saved("title\ngene,a,b\nG1,1,2\nG2,3,x\n"), header_line=2)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"header_line": 0}, "counted from 1"),
        ({"header_line": 2}, "no header on line 2"),
        ({"header_line": 99}, "no header on line 99"),
        ({"separator": ";;"}, "one character"),
    ],
)
def test_a_wrong_statement_is_refused(saved, stated, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved("title\n\nid,a\nx,1\n"), **stated)


def test_a_patient_column_is_taken_only_when_certain(saved):
    def found(header, *rows):
        lines = [f"s{at},{row}" for at, row in enumerate(rows)]
        return repeated_patients(read_samples(saved("\n".join([f"sample,{header}", *lines]))))

    assert found("donor", "D1", "D1", "D2", "D3") == "donor"
    assert found("subject", "case", "control", "case") is None
    assert found("patient", "0", "1", "1") is None
    with pytest.raises(ValueError, match="disagree"):
        found("patient_id,donor", "1,1", "1,2", "2,2", "3,3")


@pytest.mark.parametrize("swap", [{}, str.maketrans(".,", ",.")])
def test_a_stray_decimal_mark_is_not_taken_for_thousands(tmp_path, swap):
    path, text = tmp_path / "x.tsv", "gene\ta\tb\nX\t4,75\t6,2\nY\t{}\t5.125\nZ\t7,5\t{}\n"
    path.write_text(text.format("3,5", "8,25").translate(swap))
    with pytest.raises(ValueError, match=r"line 3.*'5.125' could be for decimals or thousands"):
        read_expression(path)
    with pytest.raises(ValueError, match="could be for decimals or thousands"):
        read_samples(path)
    path.write_text(text.format("1.234,5", "1.234,5").translate(swap))
    assert read_expression(path).loc["b", "Y"] == 5125


@pytest.mark.parametrize("swap", [{}, str.maketrans(".,", ",.")])
@pytest.mark.parametrize("neighbour", ["6", "6.250", "NA", "120"])
def test_a_stray_mark_is_refused_though_its_line_has_no_decimal(saved, swap, neighbour):
    matrix = f"gene\ta\tb\nX\t4,75\t6,2\nY\t{neighbour}\t5.125\n"
    table = f"id\tage\tsize\na\t47,5\t{neighbour}\nb\t62,25\t5.125\n"
    for read, text in (read_expression, matrix), (read_samples, table):
        with pytest.raises(ValueError, match="could be for decimals or thousands"):
            read(saved(text.translate(swap)))


@pytest.mark.parametrize("swap", [{}, str.maketrans(".,", ",.")])
@pytest.mark.parametrize("sign", ["950\t1.234", "7\t1.234.567"])
def test_a_later_row_can_show_that_a_matrix_groups_thousands(saved, swap, sign):
    text = f"gene\ta\tb\nX\t4,75\t6,2\nY\t6.250\t5.125\nZ\t{sign}\n".translate(swap)
    assert read_expression(saved(text))["Y"].tolist() == [6250, 5125]


@pytest.mark.parametrize("late", [["5.125", "4,75"], ["4,75", "5.125"], ["5.125", "4,750"]])
def test_two_marks_are_refused_far_below_the_header(saved, late):
    cells = [*["7"] * 3000, late[0], *["7"] * 3000, late[1]]
    text = "gene\ta\tb\n" + "".join(f"G{k}\t3\t{cell}\n" for k, cell in enumerate(cells))
    with pytest.raises(ValueError, match=r"line 6003.*decimal (point|comma)"):
        read_expression(saved(text))


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "patient_id", "age"])
    for k in range(6):
        book.active.append([f"S{k}", f"P{k // 2}", 50 + k])
    for first in 2, 4, 6:
        book.active.merge_cells(f"B{first}:B{first + 1}")
    book.save(tmp_path / "s.xlsx")
    patients = read_samples(tmp_path / "s.xlsx")["patient_id"]
    assert patients.tolist() == ["P0", "P0", "P1", "P1", "P2", "P2"]


@pytest.mark.parametrize("name", ["record_id", "pid", "SUBJID"])
def test_row_numbers_give_way_to_a_column_of_numbered_ids(saved, name):
    table = read_samples(saved(f'"","{name}","risk"\n"1",3,0.5\n"2",1,0.7\n"3",2,0.1\n'))
    assert table["risk"].to_dict() == {"3": 0.5, "1": 0.7, "2": 0.1}
