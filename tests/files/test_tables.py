import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validomics import files
from validomics.base.names import r_name
from validomics.files import tables
from validomics.files.layout import Layout
from validomics.files.writing import write_results, write_table

CLEAN = "id,er,size,node\n007,pos,1.5,0\nNA,neg,NA,1\n1e5,pos,22.25,3\nb,neg,3,0\n"
FORMS = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "titles": "Patients, 2024\n,,,\n" + CLEAN.replace("\n", "\n\n"),
    "spaces and case": CLEAN.replace("1e5,pos", "1e5,P OS").replace(",", " , "),
    "short header": CLEAN.removeprefix("id,"),
    "write.table": CLEAN.removeprefix("id,").replace(",", " "),
    "row numbers": '"",' + "".join(f"{s}\n{i + 1}," for i, s in enumerate(CLEAN.split()))[:-2],
    "cBioPortal": "#Id,ER,Size,N\n#Id,ER,Size,N\n#STRING,STRING,NUMBER,NUMBER\n#1,1,1,1\n"
    + CLEAN.replace(",NA", ",[Not Available]"),
    "units": CLEAN.replace("node\n", "node\n,,cm,count\n"),
    "total": CLEAN + "Total,,26.75,4\n",
    "header again": CLEAN.replace("b,", "id,er,size,node\nb,"),
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(saved, form):
    expected = pd.DataFrame(
        {"er": ["pos", "neg"] * 2, "size": [1.5, np.nan, 22.25, 3], "node": [0, 1, 3, 0]},
        index=["007", "NA", "1e5", "b"],
    )
    pd.testing.assert_frame_equal(
        files.read_samples(saved(FORMS[form])), expected, check_names=False
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("b,", "007,"), "repeats the sample IDs '007'"),
        (CLEAN.replace("b,", ","), "no sample ID in data row 4"),
        (CLEAN.replace("22.25", "22,25"), "line 4: '1e5' has 5 cells"),
        (CLEAN.replace("id,er,size,node", "er,size,node,"), "names may be shifted"),
        (CLEAN.replace("neg,NA", '"neg,NA'), "quotation mark"),
        (CLEAN.replace("1e5,pos,", "1e5,").replace(",3\nb", "\nb"), "'22.25' does not fit under"),
        ("a,0.5\nb,0.25\nc,1\n", "has no header"),
        ("id\tdays\na\t1,234\nb\t900\n", "column 'days'.*decimals or thousands"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(ValueError, match=rf"t\.csv.*{message}"):
        files.read_samples(saved(text))


def test_other_columns_settle_a_doubtful_comma(saved):
    for other, days in (("0.5", 1234), ("0,5", 1.234)):
        path = saved(f"id\tdays\tx\na\t1,234\t{other}\nb\t900\t1\n")
        assert files.read_samples(path)["days"].tolist() == [days, 900]
        assert files.parse_numbers(files.read_table(path)["days"]).tolist() == [days, 900]


def test_signs_dates_and_ids_stay_text(saved):
    path = saved("id,er,seen,patient_id\na,+,01.02.2024,01\nb,-,03.02.2024,1\n")
    assert files.read_samples(path).loc["b"].tolist() == ["-", "03.02.2024", "1"]


@pytest.mark.parametrize(
    "text",
    [
        "er\na\tx\nb\ty\n",
        "er,site\na,x,north\nb,y,south\n",
        "er,site\na,x,\nb,y,south\n",
        '"er"\n"a" "x"\n"b" "y"\n',
        "Exported,today\nid,er\na,x\nb,y\n",
        "Cohort A\n\narray 1,er\na,x\nb,y\n",
    ],
)
def test_header_of_a_table_with_no_numbers(saved, text):
    assert files.read_samples(saved(text))["er"].to_dict() == {"a": "x", "b": "y"}


@pytest.mark.parametrize("corner", ["", "name,"])
def test_a_first_row_with_words_among_numbers_is_no_header(saved, corner):
    path = saved(corner + "age,size\nS1,>89,<1\nS2,50,2\nS3,40,3\nS4,44,4\n")
    assert files.read_samples(path)["age"].tolist() == [">89", "50", "40", "44"]


@given(
    st.lists(
        st.lists(
            st.sampled_from(["a", "1", "", " b ", '"c"', '""', '"d,e"', 'f"', "h"]), max_size=3
        ),
        min_size=1,
    ),
    st.sampled_from(["\n", "\r\n"]),
)
def test_the_quick_reading_equals_the_csv_modules(rows, end):
    text, layout = "".join(",".join(row) + end for row in rows), Layout(",", ["h", "a"], [], [], 2)
    if (quick := tables._regular_columns(text, layout)) is not None:
        assert quick == tables._checked_columns(text.encode(), layout, "t")


def test_rows_without_a_header(saved):
    assert files.read_rows(saved("my genes\nNA\n\nHLA A\n")) == [["my genes"], ["NA"], ["HLA A"]]


def test_find_column():
    table = pd.DataFrame(columns=["OS Months", "er", "ER"])
    assert [files.find_column(table, n) for n in ("os_months", "ER")] == ["OS Months", "ER"]
    with pytest.raises(ValueError, match="any of the columns"):
        files.find_column(table, "Er")


def test_ids_match_only_where_certain():
    reference = ["157", "MB-0001", "a-1", "a 1", "007", "s9"]
    found = files.match_ids(["X157", "MB.0001", "a.1", "7", "S9"], reference)
    assert found.tolist() == [0, 1, -1, -1, 5]
    assert files.match_ids(["X1", "1"], ["1"]).tolist() == [-1, 0]


def test_r_names_equal_make_names(rscript):
    names = ["157", "MB-0001", "_a", ".5", ".a", "a b", "NA", "if", "1e5", "a/b(2)", "+1"]
    printed = rscript("writeLines(make.names(commandArgs(TRUE)))", *names)
    assert [r_name(name) for name in names] == printed.split()


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024/2/13"],
        ["01/02/2024", "13/02/2024"],
        ["2/1/24", "2/13/24"],
        ["01.02.2024", "13.2.2024"],
        ["1 Feb 2024", "February 13, 2024"],
        ["20240201", "45335"],
        ["2024-02-01T00:00:00Z", "2024-02-13 00:00+01:00"],
    ],
)
def test_dates(cells):
    dates = files.parse_dates(pd.Series([*cells, None]))
    assert dates.tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-02-13"), pd.NaT]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2024-01-01", "01/02/2024"], "row 2: '01/02/2024' could have its day or its month first"),
        (["13/01/2024", "01/13/2024"], "has its month first"),
        (["2024-02-30"], "not a date"),
        (["2024-13-01"], "not a date"),
        (["today"], "not a date"),
    ],
)
def test_doubtful_dates(cells, message):
    with pytest.raises(ValueError, match=message):
        files.parse_dates(pd.Series(cells))


@given(
    st.lists(
        st.text("=+-@'\",;# a1é", min_size=1).map(str.strip).filter(bool), min_size=1, unique=True
    )
)
def test_written_names_are_inert_and_read_back(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("names") / "written.csv"
    frame = pd.DataFrame({"=x": -1.5, "n": range(len(names))}, pd.Index(names, name="id"))
    write_table(frame, path, overwrite=True)
    raw = pd.read_csv(path, dtype=str)
    assert not any(cell[0] in "=+-@" for cell in [*raw.columns, *raw["id"]])
    pd.testing.assert_frame_equal(files.read_samples(path), frame)


def test_overwriting_removes_only_our_own_stale_files(tmp_path):
    write_results(tmp_path, {"kept.csv": "1", "stale.txt": "1", "edited.txt": "1"})
    (tmp_path / "edited.txt").write_text("my remarks")
    (tmp_path / "mine.txt").write_text("1")
    write_results(tmp_path, {"kept.csv": "2"}, overwrite=True)
    left = {path.name: path.read_text() for path in tmp_path.glob("[!.]*")}
    assert left == {"kept.csv": "2", "edited.txt": "my remarks", "mine.txt": "1"}
    write_results(tmp_path, {"another analysis.csv": "3"}, overwrite=True)
    write_results(tmp_path, {"another analysis.csv": "4"}, overwrite=True)
    assert (tmp_path / "kept.csv").exists()


def test_stale_files_are_remembered_past_another_analysis(tmp_path):
    for names in (["a.csv", "stale.csv"], ["live.html"], ["a.csv"]):
        write_results(tmp_path, dict.fromkeys(names, "1"), overwrite=True)
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["a.csv", "live.html"]


def test_only_a_file_in_a_folder_is_written(tmp_path):
    frame = pd.DataFrame({"a": [1]})
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FileExistsError, match="a folder or a device"):
        write_table(frame, tmp_path / "pipe", overwrite=True)
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        write_table(frame, tmp_path / "absent" / "t.csv")


def test_writing_keeps_earlier_results(saved):
    path = saved(CLEAN)
    with pytest.raises(FileExistsError):
        write_table(pd.DataFrame({"a": [1]}), path)
    assert path.read_text() == CLEAN
