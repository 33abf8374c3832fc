"""Every entry point reads an outcome only where its meaning is certain."""

import numpy as np
import pandas as pd
import polars
import pytest

import validomics as vo
from tests.contract.entries import VALIDATORS, N, inputs, outcome_of, over, same, taking


@over()
def test_a_masked_outcome_is_missing(entry):
    given, role = inputs(), outcome_of(entry)
    masked = given | {role: np.ma.array(given[role], mask=np.arange(N) == 5)}
    if entry.trains or entry.name == "leaderboard":
        same(entry, masked, {name: part.drop(part.index[5]) for name, part in given.items()})
    else:
        with pytest.raises(ValueError, match="missing"):
            entry(masked)


@over(lambda entry: entry.trains or entry.name == "leaderboard")
def test_what_was_inferred_and_who_was_left_out_are_printed(entry):
    given, role = inputs(), outcome_of(entry)
    given[role] = given[role].mask(given[role].index == "S1003")
    printed = repr(entry(given))
    assert "no outcome: 1 ('S1003')" in printed
    assert ("positive class is 1" if role == "y" else "an event is 'event' = 1") in printed


@taking("event")
@pytest.mark.parametrize(
    "name",
    [
        "censored",
        "CNSR",
        "is_alive",
        "relapseFree",
        "OSCNSR",
        "isalive",
        "no_relapse",
        "dfs_free_flag",
        "os (0=dead)",
        "remission",
    ],
)
def test_a_flag_for_censoring_is_not_taken_for_the_event(entry, name):
    given = inputs()
    given["event"] = (1 - given["event"]).rename(name)
    with pytest.raises(ValueError, match="event_value"):
        entry(given)
    same(entry, given, event_value=0)


@taking("event")
@pytest.mark.parametrize(
    "labels",
    [("1:LIVING", "0:DECEASED"), ("DiseaseFree", "Recurred/Progressed"), ("1:NED", "0:DOD")],
)
def test_an_event_is_known_by_its_word(entry, labels):
    given = inputs()
    given["event"] = given["event"].map(labels.__getitem__)
    same(entry, given)
    if "score" in entry.arguments or entry.trains:
        assert repr(labels[1]) in repr(entry(given))


@taking("event")
def test_cdisc_may_number_the_reasons_for_censoring(entry):
    given = inputs()
    reasons = (1 - given["event"]) * (1 + np.arange(N) % 3)
    same(entry, given | {"event": reasons.rename("CNSR")}, event_value=0)


@taking("time")
def test_a_placeholder_is_no_time(entry):
    given = inputs()
    with pytest.raises(ValueError, match="dropped by their outcome"):
        entry(given | {"time": given["time"] * given["event"]})
    with pytest.raises(ValueError, match="code for unknown"):
        entry(given | {"time": given["time"].mask(np.arange(N) < 4, 9999)})


@taking("time")
def test_patients_are_never_dropped_by_their_outcome(entry):
    given = inputs()
    with pytest.raises(ValueError, match="missing"):
        entry(given | {"time": given["time"].where(given["event"] == 1)})
    with pytest.raises(ValueError, match="missing"):
        entry(given | {"event": given["event"].where(given["event"] == 1)})


@over(lambda entry: "horizon" in entry.parameters)
def test_durations_are_converted(entry):
    given = inputs()
    weeks = given | {"time": pd.to_timedelta(given["time"] * 7, unit="D")}
    with pytest.raises(ValueError, match="unit is unknown"):
        entry(weeks, horizon=10)
    ours = entry.figures(weeks, horizon=pd.Timedelta(weeks=10))
    np.testing.assert_allclose(ours, entry.figures(given | {"time": given["time"] * 7}, horizon=70))


@pytest.mark.parametrize(
    "container", [polars.DataFrame, lambda y: pd.DataFrame(y).to_records(False)]
)
def test_a_survival_table_without_row_names_keeps_its_columns_names(container):
    given = inputs()
    X, time, event = given["X"], given["time"], given["event"]
    model = vo.prognosis(time, event, X, models=[], repeats=1, n_jobs=1).model
    curve = {"kind": "survival", "sample_sizes": [40, 60], "subsamples": 2, "n_jobs": 1}
    for figure in (
        lambda y: model.recalibrate(X, y).predict(X).iloc[0, 1],
        lambda y: vo.learning_curve(X, y, **curve).a,
    ):
        plain = container({"time": time.tolist(), "event": event.tolist()})
        assert figure(plain) == figure(pd.concat([time, event], axis=1))
        with pytest.raises(ValueError, match="event_value"):
            figure(container({"time": time.tolist(), "censored": (1 - event).tolist()}))


@VALIDATORS
def test_a_validation_cohorts_outcome_is_printed_and_held_against_trainings(entry):
    given, other = inputs(), inputs(seed=1, prefix="V")
    reading = "The positive class is 1" if "y" in entry.arguments else "Follow-up is 'time'"
    assert f"Validation cohort: {reading}" in repr(entry.validated(given, other))
    if "time" in entry.arguments:
        with pytest.raises(ValueError, match="as if in another unit"):
            entry.validated(given, other | {"time": other["time"] * 30})
        given["event"] = (1 - given["event"]).rename("CNSR")
        with pytest.raises(ValueError, match="the other way round"):
            entry.validated(given, other | {"event": other["event"].rename("OS")}, event_value=0)


@VALIDATORS
def test_cohorts_are_coded_alike(entry):
    given, other = inputs(), inputs(seed=1, prefix="V")
    role, option = ("y", "positive") if "y" in entry.arguments else ("event", "event_value")
    with pytest.raises(ValueError, match="code both cohorts alike"):
        entry.validated(given, other | {role: other[role] + 1}, **{option: 1})
