"""What the commands `study` and `prognosis` share: their design options, and how they run."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import validomics as vo
from validomics.base.extras import install_advice
from validomics.cli.enrich import add_pathway_options
from validomics.cli.options import add_run_options

if TYPE_CHECKING:
    import pandas as pd

    from validomics.files import Cohort

Result = TypeVar("Result", bound="vo.Evaluation")

_CHECKPOINTS = ".checkpoint", ".checkpoint-curve"
_SOURCES = (
    "expression",
    "samples",
    "validation",
    "split",
    "subset",
    "groups",
    "batches",
    "cohorts",
    "annotation",
    "copy_number",
    "profile",
    "gene_lists",
    "event_value",
)


def add_scale_options(parser: argparse.ArgumentParser) -> None:
    scales = ("auto", "log", "counts", "tpm", "fpkm", "intensities")
    parser.add_argument("--scale", choices=scales, default="auto", help="default: recognised")
    parser.add_argument("--log2", action="store_true", help="take a plain log2 first")


def add_design_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("evaluation").add_argument
    add("--groups", metavar="COLUMN", help="the patient (default: a column such as patient_id)")
    add("--batches", metavar="COLUMN", help="the batch, to leave out (default: a column so named)")
    add(
        "--folds",
        type=_folds,
        default=5,
        metavar="N|FILE",
        help="default: 5; or a run's splits.csv",
    )
    add("--repeats", type=int, metavar="N", help="of the outer CV (default: 40)")
    add("--permutations", type=int, default=0, metavar="N", help="for a permutation test")
    add("--learning-curve", action="store_true", help="find out whether more patients would help")
    add_run_options(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def add_report_options(parser: argparse.ArgumentParser) -> None:
    add_pathway_options(parser)
    add = parser.add_argument
    add("--by-gene", action="store_true", help="with --sets, map to genes before the analysis too")
    add("--figures", choices=("svg", "pdf"), help="also write each figure to a file, for a paper")


def gene_annotation(arguments: argparse.Namespace) -> str | None:
    """The annotation by which the analysis itself maps features to genes."""
    if arguments.by_gene and not arguments.annotation:
        raise ValueError("--by-gene needs --annotation")
    return arguments.annotation if arguments.by_gene or arguments.sets is None else None


def report_options(arguments: argparse.Namespace, X: pd.DataFrame | None) -> dict[str, Any]:
    """The pathways load now, so that identifiers that don't match stop the run before it starts."""
    if arguments.sets is None:
        return {"figures": arguments.figures}
    if X is None:
        raise ValueError("--sets needs an expression matrix")
    from validomics.pathways.enrichment import make_background

    sets = make_background(arguments.sets, X.columns, arguments.annotation).sets
    annotation = None if arguments.by_gene else arguments.annotation
    return {"figures": arguments.figures, "gene_sets": sets, "annotation": annotation}


def _folds(text: str) -> int | Path:
    return int(text) if text.strip().isdecimal() else Path(text)


def patient_column(
    arguments: argparse.Namespace, cohorts: Sequence[Cohort | None], notes: list[str]
) -> str | None:
    """Without `--groups`, the column that shows some patient to have given several samples."""
    import pandas as pd

    from validomics.data.patients import grouping_note, repeated_patients

    # Together, so that a patient who is once in each cohort shows too.
    table = pd.concat([cohort.samples for cohort in cohorts if cohort])
    if patients := None if arguments.groups else repeated_patients(table):
        notes.append(grouping_note(patients))
    return patients


def groups_of(
    arguments: argparse.Namespace, table: pd.DataFrame, patients: str | None
) -> pd.Series | None:
    from validomics.data.patients import patients_of
    from validomics.files import find_column

    if patients:
        return patients_of(table, patients)
    return table[find_column(table, arguments.groups)] if arguments.groups else None


def batches_of(
    arguments: argparse.Namespace, table: pd.DataFrame, notes: list[str]
) -> pd.Series | None:
    from validomics.data.cohort import batch_column
    from validomics.files import find_column

    if arguments.batches:
        return table[find_column(table, arguments.batches)]
    if (found := batch_column(table)) is not None:
        notes.append(f"The column {found.name!r} is taken for the batch.")
    return found


def analyse(
    arguments: argparse.Namespace,
    recipe: Callable[..., Result],
    curve: Callable[..., vo.LearningCurve],
    notes: Sequence[str],
) -> tuple[Result, vo.LearningCurve | None]:
    """Run a recipe, and on request its learning curve, with checkpoints in the output folder."""
    how = {"log2": arguments.log2, "seed": arguments.seed, "n_jobs": arguments.jobs}
    how |= {
        "scale": arguments.scale,
        "harmonize": arguments.harmonize,
        "progress": not arguments.quiet,
    }
    design = {name: getattr(arguments, name) for name in ("folds", "repeats", "permutations")}
    if isinstance(arguments.folds, Path):
        design["folds"] = vo.read_samples(arguments.folds)
    first, second = (arguments.output / name for name in _CHECKPOINTS)
    with ExitStack() as cleanup:
        if arguments.scheduler:
            how["executor"] = cleanup.enter_context(_connect(arguments.scheduler))
        # The curve goes first, as it asks more of a small cohort and may refuse it.
        learning = curve(**how, checkpoint=second) if arguments.learning_curve else None
        result = recipe(**how, **design, checkpoint=first)
    given = {name: value for name in _SOURCES if (value := vars(arguments).get(name))}
    given = {k: list(map(str, v)) if isinstance(v, list) else str(v) for k, v in given.items()}
    every_note = tuple(dict.fromkeys([*notes, *result.notes]))
    return replace(result, notes=every_note, settings=result.settings | given), learning


def write_analysis(result: vo.Study | vo.Prognosis, folder: Path, **report: Any) -> None:
    """Write the report, the saved result and its model, and say what was found."""
    from validomics.files.writing import write_results

    stored: dict[str, Any] = {"study.vos": result.to_bytes()}
    if result.model is not None:
        stored["model.vom"] = result.model.to_bytes()
    if result.folds is not None:
        stored["splits.csv"] = result.folds.rename_axis("sample").add_prefix("repeat_")
    write_results(folder, result.report_files(**report) | stored, overwrite=True)
    for name in _CHECKPOINTS:
        (folder / name).unlink(missing_ok=True)
    print(f"{result!r}\nReport: {folder / 'report.html'}")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError(f"--scheduler needs Dask: {install_advice('dask')}") from None
    client = Client(address, set_as_default=False)
    if not client.nthreads():
        print(f"Waiting for a worker to join {address}.", file=sys.stderr)
    return client
