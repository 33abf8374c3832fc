"""Would more patients help? The AUC of the whole procedure against the size of its training set."""

from __future__ import annotations

import math
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validomics.base.estimates import critical_value
from validomics.base.inputs import Floats, as_count, group_codes
from validomics.base.parallel import thread_count, with_progress
from validomics.data import splits
from validomics.data.labels import binary_outcome
from validomics.data.splits import FOLDS, Ints, Stream, generator
from validomics.learners.grid.engine import Engine
from validomics.resampling.execution import require_executor, run_tasks
from validomics.resampling.schemes import Task, held_out_aucs, outer_fold, tasks_for
from validomics.studies import design as designs

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot


@dataclass(frozen=True, repr=False)
class SampleSize:
    """The training patients needed for a target AUC; infinite where the curve never reaches it.

    Attributes:
        target: The AUC asked for.
        patients: Where the fitted curve reaches it.
        low: Where the upper edge of the curve's 95% band does.
        high: Where the lower edge does.
        extrapolated: Whether `patients` lies beyond the largest training size that was tried.
        fewest_tried: The smallest training size. A figure equal to it means that many or fewer.
    """

    target: float
    patients: float
    low: float
    high: float
    extrapolated: bool
    fewest_tried: float

    @property
    def reachable(self) -> bool:
        return math.isfinite(self.patients)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([vars(self)]).set_index("target")

    def __repr__(self) -> str:
        goal = f"An AUC of {self.target:g}"
        if not self.reachable:
            band = "; its 95% band does not rule that AUC out" if self.low < math.inf else ""
            return (
                f"{goal} is not reached by the fitted curve, which can understate what many "
                f"more patients give{band}."
            )

        def count(patients: float) -> str:
            return f"{patients:,.0f}" + " or fewer" * (patients == self.fewest_tried)

        if self.high == self.fewest_tried:
            return f"{goal} needs {count(self.high)} training patients."
        high = f"to {count(self.high)}" if self.high < math.inf else "with no upper limit"
        beyond = ", which is an extrapolation" if self.extrapolated else ""
        return (
            f"{goal} needs about {count(self.patients)} training patients{beyond} "
            f"(plausible range: from {count(self.low)}, {high})."
        )


@dataclass(frozen=True, eq=False, repr=False)
class LearningCurve:
    """AUC and error rate by training size, with the fit `AUC = a + b / training size`.

    Attributes:
        table: By sample size: the mean `training_size` that the models saw, and the mean and SD
            over subsamples of `auc` and `error_rate`.
        subsamples: The same for each subsample.
        a: The AUC that the fit approaches with unlimited patients.
        b: Negative where more patients help.
        covariance: Of (a, b): the regression's own, which covers only the choice of subsamples,
            plus `cohort_se` squared on `a`.
        cohort_se: How far the whole curve may lie from that of the population, as every subsample
            comes from this one cohort. It is judged by how much disjoint halves of it differ.
    """

    table: pd.DataFrame
    subsamples: pd.DataFrame
    a: float
    b: float
    covariance: Floats
    cohort_se: float

    def predict(self, training_sizes: Any, level: float = 0.95) -> pd.DataFrame:
        """The fitted `auc` at these training sizes, with the `low` and `high` edges of its band."""
        sizes = np.atleast_1d(np.asarray(training_sizes, dtype=float))
        if not (sizes > 0).all():
            raise ValueError("training sizes must be above 0")
        terms = np.column_stack([np.ones_like(sizes), 1 / sizes])
        fitted = self.a + self.b / sizes
        margin = critical_value(level) * np.sqrt((terms @ self.covariance * terms).sum(axis=1))
        columns = {"auc": fitted, "low": fitted - margin, "high": fitted + margin}
        return pd.DataFrame(columns, pd.Index(sizes, name="training_size")).clip(0, 1)

    def patients_needed(self, target: float) -> SampleSize:
        """The smallest training size from which the curve stays at or above a target AUC.

        Sizes below the smallest that was tried are never offered.
        """
        if not 0.5 < target < 1:
            raise ValueError(f"the target AUC must lie between 0.5 and 1; got {target}")
        smallest, largest = self.table["training_size"].agg(["min", "max"])
        near = np.arange(math.ceil(smallest), 20_000)
        sizes = np.concatenate([near, np.geomspace(20_000, 1e7, 2000).round()])
        needed = {}
        for edge, auc in self.predict(sizes).items():
            short = np.flatnonzero(auc.to_numpy() < target)
            first = short[-1] + 1 if len(short) else 0
            needed[edge] = float(sizes[first]) if first < len(sizes) else math.inf
        beyond = bool(needed["auc"] > largest)
        return SampleSize(
            target, needed["auc"], needed["high"], needed["low"], beyond, float(sizes[0])
        )

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def plot(self) -> Plot:
        from validomics.reporting.study_plots import plot_learning_curve

        return plot_learning_curve(self)

    def __repr__(self) -> str:
        now = self.table["training_size"].max()
        fitted = self.predict([now, 2 * now])["auc"].to_numpy()
        return (
            f"AUC = {self.a:.3f} {'−' if self.b < 0 else '+'} {abs(self.b):.2f} / n. The fit gives "
            f"{fitted[0]:.2f} at {now:.0f} training patients and {fitted[1]:.2f} at twice as many; "
            f"the whole curve may lie {critical_value(0.95) * self.cohort_se:.2f} higher or lower."
        )


@dataclass(frozen=True, eq=False)
class _CurveJob:
    """Cross-validates subsamples of each size, and then of each of two disjoint halves."""

    engine: Engine
    sample_sizes: list[int]
    subsamples: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.sample_sizes) + 2, self.subsamples, FOLDS

    def run(self, task: Task) -> Floats:
        """Rows of training size, AUC, errors and test cases."""
        numbers = zip(*np.unravel_index(range(task.first, task.end), self.shape), strict=True)
        return np.array([self._fold(*map(int, number)) for number in numbers])

    def _members(self, position: int, subsample: int) -> Ints:
        engine, half = self.engine, position - len(self.sample_sizes)
        size = self.sample_sizes[position] if half < 0 else (int(engine.groups.max()) + 1) // 2
        rng = generator(engine.seed, Stream.LEARNING, size, subsample)
        members = splits.subsample_weights(engine.positive, engine.groups, size, rng)
        return 1 - members if half == 1 else members

    def _fold(self, position: int, subsample: int, fold: int) -> tuple[float, ...]:
        engine, members = self.engine, self._members(position, subsample)
        weights, rng = outer_fold(engine, members, Stream.LEARNING, position, subsample, fold)
        rows = np.flatnonzero(members - weights)
        scores = engine.fit(weights, engine.inner_folds(weights, rng), rows).model_scores[:, -1:]
        errors = ((scores[:, 0] > 0) != engine.positive[rows]).sum()
        patients = len(np.unique(engine.groups[weights > 0]))
        return patients, held_out_aucs(engine, scores, rows)[0], errors, len(rows)


def learning_curve(
    X: Any,
    y: Any,
    sample_sizes: Any = None,
    *,
    positive: Any = None,
    selectors: Any = None,
    classifiers: Any = None,
    sizes: Any = None,
    subsamples: int = 10,
    groups: Any = None,
    covariates: Any = None,
    log2: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    executor: Any = None,
    progress: bool = False,
) -> LearningCurve:
    """Cross-validate the whole procedure on stratified subsamples of growing size.

    The procedure is `study`'s best of the grid, and the other arguments are `study`'s.

    Args:
        sample_sizes: The numbers of patients to draw, of whom four fifths train each model.
            Default: eight even steps up to the whole cohort.
        subsamples: How many subsamples to draw at each size.
    """
    require_executor(executor)
    cases = designs.gather_cases("training", X, y, positive, groups, covariates)
    engine = designs.make_design(
        cases, None, selectors=selectors, classifiers=classifiers, sizes=sizes, log2=log2, seed=seed
    ).engine
    require_enough_for_curve(engine.positive, None, engine.groups)
    designs.require_working_memory(engine, thread_count(n_jobs))
    job = _CurveJob(
        engine, _sample_sizes(engine, sample_sizes), as_count(subsamples, "subsamples", 2)
    )
    tasks = list(tasks_for(Stream.LEARNING, math.prod(job.shape), len(engine.positive)))
    with closing(run_tasks(job, tasks, n_jobs, executor)) as results:
        folds = np.vstack(list(with_progress(results, len(tasks), "Learning curve", progress)))
    figures = folds.T.reshape(-1, *job.shape)
    return _fit_curve(job, _cohort_se(figures[1]), *figures[:, :-2])


def require_enough_for_curve(y: Any, positive: Any, groups: Any) -> None:
    """Each half of the cohort must fill five folds with both classes."""
    flags = binary_outcome(y, positive, "the training outcome")
    codes = np.arange(len(flags)) if groups is None else group_codes(groups, "groups")[0]
    designs.require_class_size(flags, codes, 2 * FOLDS + 1, "a learning curve")


def _sample_sizes(engine: Engine, asked: Any) -> list[int]:
    patients = int(engine.groups.max()) + 1
    rarer = splits.groups_in_smaller_class(engine.positive, engine.groups, engine.everyone)
    fewest = math.ceil(splits.FEWEST_FOR_NESTED_CV * patients / rarer)
    if asked is None:
        asked = np.linspace(max(fewest, patients / 4), patients, 8).round()
    sizes = sorted({as_count(size, "a sample size", 1) for size in np.atleast_1d(asked).tolist()})
    if len(sizes) < 2 or sizes[0] < fewest or sizes[-1] > patients:
        raise ValueError(
            f"sample_sizes needs at least two sizes from {fewest} (fewer leave the smaller class "
            f"too small for the folds) to {patients} (the whole cohort); got {sizes}"
        )
    return sizes


def _cohort_se(aucs: Floats) -> float:
    """Disjoint halves are independent cohorts, so their gap shows the luck of drawing one."""
    first, second = aucs[-2:].mean(axis=2)
    variance_of_a_half = np.square(first - second).mean() / 2
    return math.sqrt(variance_of_a_half / 2)


def _fit_curve(
    job: _CurveJob, cohort_se: float, patients: Floats, aucs: Floats, errors: Floats, tested: Floats
) -> LearningCurve:
    """The arrays are sample size × subsample × fold."""
    from statsmodels.regression.linear_model import OLS

    levels = [job.sample_sizes, range(1, job.subsamples + 1)]
    subsamples = pd.DataFrame(
        {
            "training_size": patients.mean(axis=2).ravel(),
            "auc": aucs.mean(axis=2).ravel(),
            "error_rate": (errors.sum(axis=2) / tested.sum(axis=2)).ravel(),
        },
        pd.MultiIndex.from_product(levels, names=["sample_size", "subsample"]),
    )
    by_size = subsamples.groupby("sample_size")
    table = by_size.mean().join(by_size[["auc", "error_rate"]].std().add_suffix("_sd"))
    terms = np.column_stack([np.ones(len(subsamples)), 1 / subsamples["training_size"]])
    # Small subsamples scatter more than large ones, hence the robust covariance.
    fit = OLS(subsamples["auc"].to_numpy(), terms).fit(cov_type="HC3")
    covariance = fit.cov_params() + np.diag([cohort_se**2, 0])
    a, b = fit.params.tolist()
    return LearningCurve(table, subsamples, a, b, covariance, cohort_se)
