"""Python's side alone: twins are whole, and loans are counted."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.bioc import wire
from validomics.from_r import loans
from validomics.from_r.nodes import Kind, Writer, read


def round_trip(value):
    return read(wire.decode(wire.encode(Writer().write(value))))


@pytest.mark.parametrize(
    "value",
    [
        [], ["a"], [1], [1, "a", None], (1.5, 2.5), {}, {("a", "b"): [True], 3: {"c": None}},
        [["a"], [], ["b", "c"]], [[]], 2**40,
    ],
)  # fmt: skip
def test_containers_come_back_as_they_were(value):
    assert round_trip(value) == value


def test_a_leaderboard_comes_back_with_every_table():
    rng = np.random.default_rng(0)
    risks = pd.DataFrame(rng.normal(size=(40, 3)), columns=list("abc"))
    manifest = pd.DataFrame({"date": pd.date_range("2012-07-01", periods=3)}, risks.columns)
    board = vo.leaderboard(
        rng.exponential(size=40),
        np.ones(40),
        risks,
        manifest=manifest,
        subgroups=pd.DataFrame({"stage": ["I", "II"] * 20}),
    )
    twin = round_trip(board)
    assert repr(twin) == repr(board)
    for field in fields(board):
        if isinstance(table := getattr(board, field.name), pd.DataFrame):
            loose = {"check_dtype": False, "check_index_type": False, "check_column_type": False}
            pd.testing.assert_frame_equal(getattr(twin, field.name), table, **loose)


@pytest.mark.parametrize("path", ["subprocess:Popen", "validomics.files.tables:read_table"])
def test_a_twin_can_only_be_a_result(path):
    with pytest.raises(ValueError, match="not a result"):
        read(wire.decode(wire.encode([Kind.OBJECT, path, Writer().write({})])))


def test_a_loan_is_read_only_and_lasts_as_long_as_any_view():
    values = np.arange(6.0).reshape(2, 3)
    view = loans.borrow(loans.lend(values)).T[1:]
    assert np.shares_memory(view, values)
    assert not view.flags.writeable
    assert loans.outstanding() == 1
    del view
    assert loans.outstanding() == 0
