"""The guard around every command: its output is checked before any work, and is its own."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from validomics.files.provenance import one_command
from validomics.files.writing import check_file, holding_folder

# The tables that a command may write. The writer would refuse to replace an input in any case;
# these let the refusal come before the work.
_TABLES = {
    "study": "added_value batches best calibration clinical congruence contrasts information "
    "learning_curve models pathways performance permutations predictions rmse roc signature "
    "sizes splits stability",
    "prognosis": "added_value folds genes leaderboard models predictions splits "
    "survival_curves learning_curve",
    "leaderboard": "anova consistency history leaderboard null_scores random_communities "
    "rejected set_scores subgroup_scores subsample_ranks top_communities",
    "challenge": "leaderboard rejected",
    "enrich": "enrichment protein_functions",
}


@contextmanager
def guarding_output(arguments: argparse.Namespace) -> Iterator[None]:
    """Any file that the arguments name is an input, apart from `output` itself."""
    given = [value for name, value in vars(arguments).items() if name != "output"]
    words = [word for value in given for word in (value if isinstance(value, list) else [value])]
    with one_command(word for word in words if isinstance(word, str | Path)):
        if arguments.command in ("predict", "recalibrate"):
            check_file(arguments.output, arguments.overwrite)
            yield
        else:
            names = [f"{name}.csv" for name in _TABLES.get(arguments.command, "").split()]
            with holding_folder(arguments.output, arguments.overwrite, names):
                yield
