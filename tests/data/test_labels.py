import pytest

from validomics.data.labels import binary_outcome, event_indicator


@pytest.mark.parametrize(
    ("values", "stated"),
    [
        ([0, 1, 1, 0], None),
        (["Living", "Deceased", " DECEASED", "living"], None),
        (["0:LIVING", "1:DECEASED", "1:DECEASED", "0:LIVING"], None),
        ([1, 2, 2, 1], 2),
        ([1.0, 2.0, 2.0, 1.0], "2"),
        ([1, 0, 0, 1], 0),
    ],
)
def test_events_are_read_when_the_coding_is_stated_or_certain(values, stated):
    assert event_indicator(values, stated).tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("values", "stated", "message"),
    [
        ([1, 2, 2, 1], None, "values 1, 2: name one with `event_value`"),
        ([0, 1, 2], None, "two classes, but has the values 0, 1, 2"),
        (["dead", float("nan")], None, "missing at position 1"),
        (["a", "b"], "c", "event_value is 'c'"),
    ],
)
def test_other_codings_are_refused(values, stated, message):
    with pytest.raises(ValueError, match=message):
        event_indicator(values, stated)


def test_classes():
    assert binary_outcome(["Case", "control"]).tolist() == [True, False]
    assert binary_outcome([-1, 1]).tolist() == [False, True]
    with pytest.raises(ValueError, match="name one with `positive`"):
        binary_outcome(["pCR", "RD"])
