"""Would more patients help? The AUC of the whole procedure against the size of its training set."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validomics.base.estimates import critical_value
from validomics.base.inputs import Floats
from validomics.base.messages import with_article
from validomics.files.writing import FilePath, write_results

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot
    from validomics.reporting.page import Page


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
        label: What the target is of.
    """

    target: float
    patients: float
    low: float
    high: float
    extrapolated: bool
    fewest_tried: float
    label: str = "AUC"

    @property
    def reachable(self) -> bool:
        return math.isfinite(self.patients)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([vars(self)]).set_index("target")

    def __repr__(self) -> str:
        goal = f"{with_article(self.label, True)} of {self.target:g}"
        if not self.reachable:
            band = (
                f"; its 95% band does not rule that {self.label} out" if self.low < math.inf else ""
            )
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
        metric: The name that takes the place of `auc` for another outcome, such as `concordance`.
        label: What sentences call it.
        chance: Its value for a model that knows nothing.
        notes: What was inferred, left out or filled in, in sentences.
    """

    table: pd.DataFrame
    subsamples: pd.DataFrame
    a: float
    b: float
    covariance: Floats
    cohort_se: float
    metric: str = "auc"
    label: str = "AUC"
    chance: float = 0.5
    notes: tuple[str, ...] = ()

    def predict(self, training_sizes: Any, level: float = 0.95) -> pd.DataFrame:
        """The fitted `auc` at these training sizes, with the `low` and `high` edges of its band."""
        sizes = np.atleast_1d(np.asarray(training_sizes, dtype=float))
        if not (sizes > 0).all():
            raise ValueError("training sizes must be above 0")
        terms = np.column_stack([np.ones_like(sizes), 1 / sizes])
        fitted = self.a + self.b / sizes
        margin = critical_value(level) * np.sqrt((terms @ self.covariance * terms).sum(axis=1))
        columns = {self.metric: fitted, "low": fitted - margin, "high": fitted + margin}
        return pd.DataFrame(columns, pd.Index(sizes, name="training_size")).clip(0, 1)

    def patients_needed(self, target: float) -> SampleSize:
        """The smallest training size from which the curve stays at or above a target AUC.

        Sizes below the smallest that was tried are never offered.
        """
        if not self.chance < target < 1:
            raise ValueError(
                f"the target {self.label} must lie between {self.chance:g} and 1; got {target}"
            )
        smallest, largest = self.table["training_size"].agg(["min", "max"])
        near = np.arange(math.ceil(smallest), 20_000)
        sizes = np.concatenate([near, np.geomspace(20_000, 1e7, 2000).round()])
        needed = {}
        for edge, auc in self.predict(sizes).items():
            short = np.flatnonzero(auc.to_numpy() < target)
            first = short[-1] + 1 if len(short) else 0
            needed[edge] = float(sizes[first]) if first < len(sizes) else math.inf
        beyond = bool(needed[self.metric] > largest)
        return SampleSize(
            target,
            needed[self.metric],
            needed["high"],
            needed["low"],
            beyond,
            float(sizes[0]),
            self.label,
        )

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def plot(self, which: str = "learning_curve") -> Plot:
        """Draw the curve, which is its only figure."""
        from validomics.reporting.learning_plot import plot_learning_curve

        if which != "learning_curve":
            raise ValueError(f"which must be 'learning_curve'; got {which!r}")
        seen, labels = self.table["training_size"], {self.metric: self.label}
        if self.table["error_rate"].notna().any():
            labels["error_rate"] = "Error rate"
        fit = self.predict(np.linspace(seen.min(), 2 * seen.max(), 200))
        return plot_learning_curve(fit, self.table, self.subsamples, labels)

    def write_report(
        self, folder: FilePath, overwrite: bool = False, *, figures: str | None = None
    ) -> None:
        """Write `report.html` and the table; with `figures`, "svg" or "pdf", the figure too."""
        from validomics.reporting.page import Page

        self.show_on(page := Page("Would more patients help?", self.answer, figures))
        page.notes(self.notes)
        write_results(folder, page.files({"learning_curve": self.table}), overwrite)

    def show_on(self, page: Page) -> None:
        """Add the figure to a report, with the patients that the next targets need."""
        caption = (
            "The whole procedure on subsamples. They share patients, so the band adds the "
            "uncertainty of this one cohort to that of the fit."
        )
        page.figure(self.plot(), caption, "learning_curve")
        now = self.predict(self.table["training_size"].max())[self.metric].iloc[0]
        targets = [step / 20 for step in range(20) if step / 20 > max(now, self.chance)]
        page.notes(repr(self.patients_needed(target)) for target in targets[:2])

    def __repr__(self) -> str:
        return "\n".join([self.answer, *self.notes])

    @property
    def answer(self) -> str:
        """The fit in words."""
        now = self.table["training_size"].max()
        fitted = self.predict([now, 2 * now])[self.metric].to_numpy()
        return (
            f"{self.label} = {self.a:.3f} {'−' if self.b < 0 else '+'} {abs(self.b):.2f} / n. "
            "The fit gives "
            f"{fitted[0]:.2f} at {now:.0f} training patients and {fitted[1]:.2f} at twice as many; "
            f"the whole curve may lie {critical_value(0.95) * self.cohort_se:.2f} higher or lower."
        )
