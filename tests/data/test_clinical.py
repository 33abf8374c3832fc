import numpy as np
import pandas as pd
import pytest

from validomics.data.clinical import ClinicalEncoding
from validomics.models import archive


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "age": [40, 50, np.nan, 90, 60],
            "stage": ["II", " ii", "I", None, "III"],
            "grade": pd.Categorical([3, 3, 1, 3, 1]),
            "treated": pd.array([True, None, False, True, True], dtype="boolean"),
            "size": ["1.5", "2", " ", "4", "3"],
        },
        index=list("abcde"),
    )


def test_numbers_categories_and_gaps(table):
    before = table.copy()
    encoding = ClinicalEncoding.learn(table)
    assert encoding.names == ["age", "stage=i", "stage=iii", "grade=1", "treated", "size"]
    assert encoding.transform(table).tolist() == [
        [40, 0, 0, 0, 1, 1.5],
        [50, 0, 0, 0, 1, 2],
        [55, 1, 0, 1, 0, 2.5],
        [90, 0, 0, 0, 1, 4],
        [60, 0, 1, 1, 1, 3],
    ]
    assert table.equals(before)
    assert "age is missing for 1 of 5 patients" in encoding.notes(table)[0]


def test_new_patients_are_matched_by_name_and_take_training_values(table):
    encoding = ClinicalEncoding.learn(table[["age", "stage"]])
    new = pd.DataFrame({"other": [0, 0], "Stage ": ["iii", None], "AGE": [np.nan, 20]})
    assert encoding.transform(new).tolist() == [[55, 0, 1], [20, 0, 0]]
    with pytest.raises(ValueError, match="'age' is not among"):
        encoding.transform(new.drop(columns="AGE"))


def test_survives_storage(table):
    encoding = ClinicalEncoding.learn(table)
    stored = archive.to_bytes(encoding)
    assert archive.load(stored, ClinicalEncoding) == encoding


def test_a_rare_new_label_is_reported_and_another_coding_is_refused():
    encoding = ClinicalEncoding.learn(pd.DataFrame({"er": ["Positive", "Positive", "Negative"]}))
    rare = pd.DataFrame({"er": ["negative"] * 9 + ["equivocal"]})
    assert encoding.transform(rare)[:, 0].tolist() == [1] * 9 + [0]
    assert "'equivocal'" in encoding.notes(rare)[0]
    recoded = pd.DataFrame({"er": [0, 1]})
    with pytest.raises(ValueError, match="code both cohorts alike"):
        encoding.transform(recoded)
    assert not encoding.transform(recoded, same_cohort=True).any()


def test_an_empty_variable_is_left_out():
    table = pd.DataFrame({"empty": [np.nan, np.nan], "age": [1, 2]})
    encoding = ClinicalEncoding.learn(table)
    assert encoding.names == ["age"]
    assert encoding.notes(table) == ["empty has no training value and is not used."]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*map(str, range(30, 60)), ">89"], "is '>89' at sample 30"),
        ([1.0, np.inf], "is inf at sample 1"),
        ([f"P{i}" for i in range(40)], "like an identifier"),
        (pd.to_datetime(["2001-02-03"]), "holds dates"),
    ],
)
def test_columns_that_would_be_misread_are_refused(values, message):
    with pytest.raises(ValueError, match=message):
        ClinicalEncoding.learn(pd.DataFrame({"x": values}))
