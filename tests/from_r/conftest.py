import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "r_bridge"


@pytest.fixture(scope="session")
def r_environment(needs_r, tmp_path_factory):
    """Variables under which R finds the R package, and that package finds this Python."""
    folder = tmp_path_factory.mktemp("r")
    # Built from a copy, so that parallel workers do not share object files.
    source = shutil.copytree(PACKAGE, folder / "source")
    quick = ["--no-docs", "--no-byte-compile", "--no-test-load"]
    subprocess.run(["R", "CMD", "INSTALL", *quick, "-l", folder, source], check=True)
    libraries = os.pathsep.join([str(folder), os.environ.get("R_LIBS", "")])
    return os.environ | {"R_LIBS": libraries, "RETICULATE_PYTHON": sys.executable}


@pytest.fixture(scope="session")
def in_r(r_environment):
    """Run code in a fresh R session, in a folder. A variable given as None is unset."""

    def run(code, folder, **variables):
        environment = {k: v for k, v in (r_environment | variables).items() if v is not None}
        script = folder / "script.R"
        script.write_text(f"library(validomics)\n{code}")
        done = subprocess.run(
            ["Rscript", script], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    return run
