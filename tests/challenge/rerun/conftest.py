import textwrap
from types import SimpleNamespace

import pandas as pd
import pytest

from tests.conftest import lacking
from validomics.challenge.rerun.process import Limits, Runner


@pytest.fixture(scope="session")
def needs_sandbox():
    """Skip where the sandbox cannot start, except under CI, where that is a failure."""
    try:
        Runner(Limits(10, 1), [], with_r=False, trusted=False)
    except ValueError as error:
        lacking(str(error))


@pytest.fixture
def contest(simulate, tmp_path, needs_sandbox):
    """Patients in four sets, as arguments and as files, and an empty folder for entries."""
    cohort = simulate(count=120, genes=12)
    split = pd.Series(["train", "live", "train", "hidden", "train", "new"] * 20, cohort.time.index)
    cohort.expression.T.to_csv(tmp_path / "expression.csv", index_label="gene")
    cohort.y.join(cohort.clinical).assign(set=split).to_csv(tmp_path / "samples.csv")
    (entries := tmp_path / "entries").mkdir()

    def in_python(name, risk="expression['G0']", model="None", top=""):
        (entries / name).parent.mkdir(exist_ok=True)
        (entries / name).write_text(
            f"{textwrap.dedent(top)}\n"
            f"def train(expression, clinical, copy_number, time, event):\n    return {model}\n"
            f"def predict(model, expression, clinical, copy_number):\n    return {risk}\n"
        )

    def in_r(name, risk="expression$G0", model="NULL"):
        (entries / name).write_text(
            f"train <- function(expression, clinical, copy_number, time, event) {{ {model} }}\n"
            f"predict <- function(model, expression, clinical, copy_number) {{ {risk} }}\n"
        )

    arguments = {
        name: getattr(cohort, name) for name in ("time", "event", "expression", "clinical")
    }
    files = [str(tmp_path / name) for name in ("expression.csv", "samples.csv", "entries")]
    return SimpleNamespace(
        **arguments,
        split=split,
        entries=entries,
        arguments=arguments | {"entries": entries, "split": split},
        words=["challenge", *files, "--clinical", "age,stage", "-q", "-o", str(tmp_path / "out")],
        in_python=in_python,
        in_r=in_r,
    )
