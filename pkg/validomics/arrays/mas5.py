"""MAS5 signals, detection calls and quality control from CEL files."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from validomics.arrays import quality
from validomics.arrays.cel import Scan, find_cel_files
from validomics.arrays.engines import ENGINES, Summaries
from validomics.arrays.layout import Layout
from validomics.arrays.quality import Controls, Gates
from validomics.arrays.stream import ArrayStream, Sources
from validomics.base.containers import SampleMatrix
from validomics.base.inputs import listing
from validomics.base.parallel import thread_count
from validomics.bioc import session
from validomics.files.writing import FilePath, write_results

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot

Settings = TypeVar("Settings", Gates, Controls)

_CALLS = np.array(["P", "M", "A"], dtype=object)
# R reads one file at a time, so more threads would only hold more arrays in memory.
_MOST_THREADS = 3


@dataclass(frozen=True, repr=False)
class Mas5Result:
    """Arrays in rows and probe sets in columns, whether or not an array passed.

    Attributes:
        signal: MAS5 signals, not logged, each array's trimmed mean at the target.
        pvalues: Detection p-values.
        calls: `P` (present), `M` (marginal) or `A` (absent).
        qc: For each array, `passed`, the `reason` if not, its quality measures and `scan_date`.
        skipped: The `file` and `reason` of each array that could not be used.
        chip: The chip type, as the CEL files name it.
        gates: The gates that were applied.
        notes: What a reader of the results should know.
        settings: What is needed to repeat the run.
    """

    signal: SampleMatrix
    pvalues: SampleMatrix
    calls: SampleMatrix
    qc: pd.DataFrame
    skipped: pd.DataFrame
    chip: str
    gates: Gates
    notes: list[str]
    settings: dict[str, Any]

    def log2(self, *, keep_failed: bool = False) -> pd.DataFrame:
        """The log2 signals of the arrays that passed, ready for `study`."""
        return np.log2(self.signal if keep_failed else self.signal[self.qc["passed"]])

    def to_frame(self) -> pd.DataFrame:
        """The QC table."""
        return self.qc.copy()

    def verdict(self) -> str:
        """The outcome in a sentence."""
        passed, skipped = self.qc["passed"], len(self.skipped)
        text = f"{passed.sum():,} of {len(passed):,} {self.chip} arrays passed quality control"
        if gates := quality.unjudged(self.qc, self.gates):
            text += f", without the {' and '.join(gates)} gate{'s' * (len(gates) > 1)}"
        if skipped:
            text += f"; {skipped:,} more file{'s' * (skipped > 1)} could not be used"
        return f"{text}."

    def plot(self) -> Plot:
        """Each array against each gate."""
        from validomics.arrays.report import plot_quality

        return plot_quality(self)

    def write_report(
        self, folder: FilePath, overwrite: bool = False, *, keep_failed: bool = False
    ) -> None:
        """Write the log2 matrix of the arrays that passed, calls, p-values, QC and the report."""
        from validomics.arrays.output import result_files

        write_results(folder, result_files(self, keep_failed), overwrite)

    def __repr__(self) -> str:
        failed = self.qc.loc[~self.qc["passed"], "reason"]
        lines = [f"MAS5 of {self.signal.shape[1]:,} probe sets. {self.verdict()}"]
        lines += [f"  {name} failed: {why}" for name, why in failed.head(20).items()]
        lines += [f"  and {len(failed) - 20:,} more; see the QC table"] * (len(failed) > 20)
        lines += [f"  {file} was skipped: {why}" for file, why in self.skipped.to_numpy()]
        return "\n".join(lines + self.notes)


def mas5(
    cel_files: FilePath | Iterable[FilePath] | Mapping[str, FilePath | Scan],
    cdf: FilePath | Layout | None = None,
    engine: str = "native",
    *,
    target: float = 500,
    gates: Gates | Mapping[str, float | None] | None = None,
    controls: Controls | Mapping[str, Any] | None = None,
    alpha: Sequence[float] | None = None,
    chip: str | None = None,
    n_jobs: int = -1,
    progress: bool = False,
) -> Mas5Result:
    """Summarise Affymetrix arrays by MAS5, call each probe set present or absent, and check them.

    A signal is the one-step Tukey biweight of log2(PM − ideal mismatch) over a set's
    background-corrected probe pairs. A detection p-value is that of Wilcoxon's signed-rank test
    that (PM − MM)/(PM + MM) exceeds 0.015. Both are as in `affy::mas5` and `affy::mas5calls`.
    Each array is processed alone, so nothing passes between training and validation samples.

    Needs R and the extra `[r]`. A file that is damaged or from another chip is skipped with a
    warning, and listed in the result's `skipped`.

    Args:
        cel_files: Files, folders or wildcard patterns; text, binary or Calvin, gzipped or not.
            A dict names its arrays itself, and may hold cells already read, with `chip`.
        cdf: The chip's layout, as a CDF file or the name of an R package. By default, the
            Bioconductor package for the files' chip, which must be installed.
        engine: `"native"`, or `"bioconductor"` to run affy itself. The numbers are the same.
        target: What each array's 2% trimmed mean signal is scaled to. It does not affect QC.
        gates: Limits for passing, as `Gates` or a dict of its fields. By default, MAQC-II's.
        controls: Control probe sets, as `Controls` or a dict of its fields.
        alpha: The p-values below which a call is present, and marginal. By default, the chip's:
            0.05 and 0.065 for most chips of 11 pairs a set, such as HG-U133, else 0.04 and 0.06.
        chip: The chip type to process. By default, the one `cdf` is named for, or the commonest.
        n_jobs: Threads; -1 is every core.
        progress: Show a progress bar.
    """
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {listing(ENGINES)}; got {engine!r}")
    if not (isinstance(target, int | float | np.number) and 0 < target < np.inf):
        raise ValueError(f"target must be a positive number; got {target!r}")
    if alpha is not None and not (np.shape(alpha) == (2,) and 0 < alpha[0] <= alpha[1] <= 1):
        raise ValueError(f"alpha must be two rising p-values, such as (0.04, 0.06); got {alpha!r}")
    gates, controls = _as_settings(Gates, gates), _as_settings(Controls, controls)
    threads = min(thread_count(n_jobs), _MOST_THREADS)
    files = _sources(cel_files)
    packages = ["affyio"] if engine == "native" else ["affyio", "affy"]
    versions = session.call("affy.R", "versions", packages=packages)

    stream = ArrayStream(files, cdf, chip)
    probe_sets = pd.Index(stream.layout.probe_sets, name="probe_set")
    roles = quality.chip_controls(stream.chip, probe_sets, controls)
    alpha = quality.chip_alpha(stream.chip) if alpha is None else alpha
    summaries = ENGINES[engine](stream.read(threads, progress), stream.layout, threads)
    signal, pvalues, calls, summary = _collect(summaries, len(files), probe_sets, target, alpha)
    qc = quality.judge(quality.measure(signal, target, calls, summary, roles), gates)

    skipped = pd.DataFrame(stream.skipped(), columns=["array", "file", "reason"]).set_index("array")
    for file, reason in skipped.to_numpy():
        warnings.warn(f"{file} was skipped: {reason}", SkippedFileWarning, stacklevel=2)
    settings = {
        "chip": stream.chip,
        "layout": "in memory" if isinstance(cdf, Layout) else str(cdf or "the chip's package"),
        "engine": engine,
        "target": target,
        "alpha": f"{alpha[0]:g}, {alpha[1]:g}",
        "controls": ", ".join(roles.values()) or "none",
    } | {name: version[0] for name, version in versions.items()}
    notes = _notes(stream, quality.unjudged(qc, gates))
    return Mas5Result(signal, pvalues, calls, qc, skipped, stream.chip, gates, notes, settings)


class SkippedFileWarning(UserWarning):
    """A CEL file was left out of a run."""


def _sources(given: Any) -> Sources:
    if not (isinstance(given, Mapping) and given):
        return find_cel_files(given)
    return {
        str(name): source if isinstance(source, Scan) else Path(source).expanduser()
        for name, source in given.items()
    }


def _as_settings(kind: type[Settings], given: Settings | Mapping[str, Any] | None) -> Settings:
    if isinstance(given, kind):
        return given
    names = [field.name for field in fields(kind)]
    if given is not None and not (isinstance(given, Mapping) and set(given) <= set(names)):
        raise ValueError(f"{kind.__name__.lower()} can set {listing(names)}; got {given!r}")
    return kind(**(given or {}))


def _collect(
    summaries: Summaries, most: int, probe_sets: pd.Index, target: float, alpha: Sequence[float]
) -> list[pd.DataFrame]:
    """Signals, p-values, calls and a summary row for each array; its cells are not kept."""
    signal, pvalues = np.empty((2, most, len(probe_sets)))
    calls = np.empty(signal.shape, dtype=object)
    rows: dict[str, dict[str, Any]] = {}
    for row, (array, unscaled, pvalues[row]) in enumerate(summaries):
        codes = (pvalues[row] >= alpha[0]).astype(np.intp) + (pvalues[row] >= alpha[1])
        summary = quality.summarize(unscaled, codes == 0, array.background)
        signal[row] = unscaled * (summary["scale_factor"] * target / quality.QC_TARGET)
        calls[row] = _CALLS[codes]
        rows[array.name] = summary | {"scan_date": array.scan.date}
    index = pd.Index(list(rows), name="array")
    matrices = [
        pd.DataFrame(values[: len(index)], index, probe_sets, values.dtype, copy=False)
        for values in (signal, pvalues, calls)
    ]
    return [*matrices, pd.DataFrame(list(rows.values()), index)]


def _notes(stream: ArrayStream, unjudged: list[str]) -> list[str]:
    notes = []
    if unjudged:
        notes.append(
            f"{' and '.join(unjudged)} could not be judged, so degraded RNA may pass: name the "
            f"control probe sets of {stream.chip} with `controls` (--actin and --gapdh)."
        )
    if count := stream.layout.unpaired_sets:
        notes.append(f"Probe sets without mismatch probes are left out: {count:,}.")
    return notes
