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
_ANALYSIS = (
    "added_metrics added_value adjusted_ratios batches characteristics cohort_matrix cohorts "
    "contrasts learning_curve left_out metrics models pathways permutations predictions signature "
    "splits"
)
_TABLES = {
    "study": f"{_ANALYSIS} best calibration clinical comparison confusion congruence information "
    "performance risk_groups rmse roc sizes stability",
    "prognosis": f"{_ANALYSIS} baseline_hazard folds genes leaderboard proportional_hazards "
    "survival_curves",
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
