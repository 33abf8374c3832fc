import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of outside data, which is not part of the project."""
    folder = Path(os.environ.get("VALIDOMICS_DATA", ""))
    if not (folder / "maqc").is_dir():
        pytest.skip("outside data is absent: point VALIDOMICS_DATA at its folder")
    return folder


@pytest.fixture(scope="session")
def needs_r():
    """Skip without R, except under CI, where that is a failure."""
    script = Path(__file__).parents[1] / "scripts/has-r.sh"
    if (check := subprocess.run([script], capture_output=True, text=True)).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(check.stdout.strip())


@pytest.fixture(scope="session")
def rscript(needs_r):
    """Run R code with arguments, and return what it prints."""

    def run(code, *arguments):
        command = ["Rscript", "-e", "source(file('stdin'))", *map(str, arguments)]
        done = subprocess.run(command, input=code, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
