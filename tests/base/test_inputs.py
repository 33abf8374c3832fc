import numpy as np
import pandas as pd
import pytest

from validomics.base.inputs import align, as_count, as_matrix, as_vector


def test_labelled_inputs_follow_the_first_ones_order():
    a, b = pd.Series([1, 2, 3], [7, 8, 9]), pd.Series([30, 10, 20], ["9", "7", "8"])
    (_, aligned, plain, absent), index = align(a=a, b=b, c=None, d=None)
    assert (list(aligned), plain, absent, list(index)) == ([10, 20, 30], None, None, [7, 8, 9])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (pd.Series([1, 2]), "only in a: 'x', 'y'; only in b: '0', '1'"),
        (pd.Series([1, 2], ["x", "x"]), "b repeats the sample IDs 'x'"),
        ([1, 2, 3], "a has 2, b has 3"),
        (5, "b must be an array"),
    ],
)
def test_inputs_that_cannot_be_aligned(other, message):
    with pytest.raises(ValueError, match=message):
        align(a=pd.Series([1, 2], ["x", "y"]), b=other)


def test_bad_values_are_located():
    with pytest.raises(ValueError, match=r"risk is missing \(NaN\) at sample 'b'"):
        as_vector(pd.Series([1, None], ["a", "b"], "Int64"), "risk")
    with pytest.raises(ValueError, match=r"missing .* at position 1"):
        as_vector(np.ma.array([1.0, 2.0], mask=[0, 1]), "risk")
    with pytest.raises(ValueError, match="X is infinite at position 1, column 0"):
        as_matrix([[1, np.nan], [np.inf, 2]], "X", allow_missing=True)


@pytest.mark.parametrize("value", [True, 1.5, "3", -1, None])
def test_a_count_is_a_whole_number(value):
    with pytest.raises(ValueError, match="whole number"):
        as_count(value, "repeats")
