"""The time and the event come from one endpoint, in a scikit-learn target and in each command."""

import numpy as np
import pandas as pd
import pytest

from validomics.cli import main
from validomics.files import read_cohort
from validomics.survival.endpoints import find_endpoint, second_endpoint
from validomics.survival.follow_up import survival_outcome

TIME, EVENT, RISK = [1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 0, 1], [3, 1, 2, 2, 0, 1]
R_CONCORDANCE = 0.772727273
TCGA = {
    "vital_status": ["Dead", "Dead", "Alive", "Dead", "Alive", "Dead"],
    "days_to_death": [1, 2, "'--", 4, "'--", 6],
    "days_to_last_follow_up": ["'--", 1, 3, "'--", 5, 2],
}


def table_of(names):
    """A name with a star holds an event; any other, a time."""
    return pd.DataFrame({n.strip("*"): EVENT if "*" in n else TIME for n in names.split()})


@pytest.mark.parametrize(
    ("names", "stated", "expected"),
    [
        ("age_years OS_MONTHS er_status* OS_STATUS*", {}, "OS_MONTHS OS_STATUS"),
        ("vital_status* OS* OS.time PFI* PFI.time", {"time": "pfi.time"}, "PFI.time PFI"),
        ("vital_status* OS* OS.time PFI* PFI.time", {"time": "OS.time"}, "OS.time OS"),
        ("vital_status* OS* OS.time PFI* PFI.time", {"event": "PFI"}, "PFI.time PFI"),
        ("RFS_MONTHS OS_STATUS* RFS_STATUS*", {}, "RFS_MONTHS RFS_STATUS"),
        ("t.dmfs e.dmfs* t.os e.os*", {"time": "t.dmfs"}, "t.dmfs e.dmfs"),
        ("BCR.time BCR* status*", {"time": "BCR.time"}, "BCR.time BCR"),
        ("DFStime DFSevent* dead*", {}, "DFStime DFSevent"),
        ("time_to_relapse recurrence* death*", {}, "time_to_relapse recurrence"),
        ("os_months os_event* dss_event*", {}, "os_months os_event"),
        ("os_months os_event* dss_event*", {"event": "dss_event"}, "os_months dss_event"),
        ("time vital_status* event*", {}, "time event"),
        ("time1 status1* time2 status2*", {"time": "time2"}, "time2 status2"),
        ("futime fustat*", {}, "futime fustat"),
        ("fu status*", {"time": "fu"}, "fu status"),
        ("survival_months vital_status*", {}, "survival_months vital_status"),
        ("AVAL CNSR*", {}, "AVAL CNSR"),
        ("event_free_days EFS* vital_status*", {}, "event_free_days EFS"),
        ("PFI.time dead*", {"time": "PFI.time", "event": "dead"}, "PFI.time dead"),
    ],
)
def test_columns_that_belong_together_are_found(names, stated, expected):
    assert find_endpoint(table_of(names), **stated).columns == expected.split()


@pytest.mark.parametrize(
    ("names", "stated"),
    [
        ("age_years event*", {}),
        ("time er_status*", {}),
        ("time metastasis*", {}),
        ("time PFS_MONTHS PFS_STATUS*", {}),
        ("EventFreeSurvivalTime VitalStatus*", {"time": "EventFreeSurvivalTime"}),
        ("time os_event* dss_event*", {}),
        ("time vital_status* relapse*", {}),
        ("OS* OS.time PFI* PFI.time", {}),
        ("RFS_MONTHS OS_STATUS*", {}),
        ("RFS_MONTHS status*", {}),
        ("follow_up_months relapse_status*", {}),
        ("PFI.time vital_status*", {"time": "PFI.time"}),
        ("BCR.time vital_status*", {"time": "BCR.time"}),
        ("time event* rfs_time", {"time": "rfs_time"}),
        ("OS_MONTHS DFS_STATUS*", {"event": "DFS_STATUS"}),
    ],
)
def test_columns_that_may_not_are_refused(names, stated):
    with pytest.raises(ValueError, match=r"name the \w+ column with --"):
        find_endpoint(table_of(names), **stated)


def test_a_target_of_two_endpoints_is_refused():
    with pytest.raises(ValueError, match="'RFS_MONTHS', 'OS_STATUS' belong to different"):
        survival_outcome(table_of("RFS_MONTHS OS_STATUS*"))
    for names in ("dfs_time relapse*", "follow_up_months recurrence*", "os_months dss_event*"):
        assert survival_outcome(table_of(names))[1].tolist() == EVENT


def test_a_second_endpoint_has_its_own_time():
    table = table_of("OS_MONTHS OS_STATUS* DSS_STATUS* RFS_MONTHS RFS_STATUS* PFS_STATUS*")
    first = find_endpoint(table, event="OS_STATUS")
    assert second_endpoint(table, first, None, "DSS_STATUS").time == "OS_MONTHS"
    assert second_endpoint(table, first, None, "RFS_STATUS").time == "RFS_MONTHS"
    with pytest.raises(ValueError, match="--second-time"):
        second_endpoint(table, first, None, "PFS_STATUS")


@pytest.mark.parametrize(
    "names",
    [
        "vital_status days_to_death days_to_last_follow_up",
        "vital_status death_days_to last_contact_days_to",
        "demographic.vital_status demographic.days_to_death diagnoses.days_to_last_followup",
        "patient.vital_status patient.days_to_death patient.days_to_last_followup",
        "status MonthsToDeath FollowUpMonths",
    ],
)
def test_the_living_have_their_last_contact(names):
    table = pd.DataFrame(TCGA).set_axis(names.split(), axis=1)
    time, event = survival_outcome(table)
    assert (time.tolist(), event.tolist()) == (TIME, EVENT)
    for named in names.split()[1:]:
        assert find_endpoint(table, named).read(table)[0].tolist() == TIME


def test_a_zero_is_no_time_for_the_living():
    table = pd.DataFrame(TCGA).assign(days_to_death=np.multiply(TIME, EVENT))
    assert survival_outcome(table)[0].tolist() == TIME
    with pytest.raises(ValueError, match="drop patients by their outcome"):
        find_endpoint(table.drop(columns="days_to_last_follow_up"))


def test_times_in_two_units_are_not_joined():
    with pytest.raises(ValueError, match="make one column"):
        survival_outcome(pd.DataFrame(TCGA).rename(columns={"days_to_death": "months_to_death"}))


@pytest.fixture
def board(tmp_path, monkeypatch, capsys):
    """Run the leaderboard on the six patients' risks, for its C or None, and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "validomics.challenge.report.result_files", lambda b, *_: {"c.csv": b.table}
    )

    def run(columns, *options):
        table = pd.DataFrame(columns).rename(index="P{}".format).rename_axis("id")
        table.to_csv("outcomes.tsv", sep="\t")
        table[[]].assign(x=np.resize(RISK, len(table))).to_csv("risks.csv")
        command = ["leaderboard", "outcomes.tsv", "risks.csv", "-q", "-o", "out", "--overwrite"]
        failed = main([*command, "--subsamples", "0", "--permutations", "0", *options])
        printed = "".join(capsys.readouterr())
        return None if failed else pd.read_csv("out/c.csv")["concordance"][0], printed

    return run


def test_the_leaderboard_refuses_several_rows_of_a_patient(board):
    patients = ["P1", "P1", "P2", "P3", "P4", "P5"]
    score, printed = board({"time": TIME, "event": EVENT, "PATIENT_ID": patients})
    assert score is None and "'P1' have several rows" in printed


def test_the_leaderboard_keeps_the_living(board):
    score, printed = board(TCGA)
    assert score == pytest.approx(R_CONCORDANCE)
    assert "'days_to_death', or 'days_to_last_follow_up'" in printed
    assert "'vital_status' is 'Dead'" in printed
    assert "'event'" not in printed


def test_nobody_is_dropped_for_being_alive(board):
    score, printed = board({name: TCGA[name] for name in ("vital_status", "days_to_death")})
    assert (score, "drop patients by their outcome" in printed) == (None, True)
    pd.DataFrame([RISK], ["G1"], [f"P{i}" for i in range(6)]).to_csv("genes.csv")
    with pytest.raises(ValueError, match="drop patients by their outcome"):
        read_cohort("genes.csv", "outcomes.tsv", outcomes=["days_to_death", "vital_status"])


@pytest.mark.parametrize("name", ["censored", "CNSR", "alive", "OS_censor", "is_alive"])
def test_a_flag_for_censoring_needs_its_meaning(board, name):
    columns = {"time": TIME, name: 1 - np.array(EVENT)}
    score, printed = board(columns)
    assert (score, "event_value" in printed.replace("-", "_")) == (None, True)
    assert board(columns, "--event-value", "0")[0] == pytest.approx(R_CONCORDANCE)
    for y in pd.DataFrame(columns), pd.DataFrame(columns).astype({name: bool}):
        with pytest.raises(ValueError, match="may mark the patients who had no event"):
            survival_outcome(y)


def test_a_labels_word_outranks_its_code(board):
    columns = {"OS_MONTHS": TIME, "OS_STATUS": np.where(EVENT, "0:DECEASED", "1:LIVING")}
    assert board(columns)[0] == pytest.approx(R_CONCORDANCE)
    assert survival_outcome(pd.DataFrame(columns))[1].tolist() == EVENT


def test_the_leaderboard_lists_those_it_leaves_out(board):
    score, printed = board({"time": [*TIME, -1, np.nan], "event": [*EVENT, 0, 1]})
    assert score == pytest.approx(R_CONCORDANCE)
    assert "no outcome: 1 ('P7')" in printed
    assert "a negative time: 1 ('P6')" in printed


def test_a_layout_is_stated_for_one_file(board):
    columns = {"time": TIME, "event": EVENT}
    assert board(columns, "--separator", "outcomes.tsv=tab", "--header-line", "risks.csv=1")[0]
    assert "no header on line 9" in board(columns, "--header-line", "risks.csv=9")[1]
    for wrong in ("2", "other.csv=2", "risks.csv=two"):
        assert "as in outcomes.tsv=2" in board(columns, "--header-line", wrong)[1]
