"""What every recipe returns: models, how good each is, and how sure that figure is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import listing
from validomics.data.outcomes import Outcome
from validomics.files.source import FilePath
from validomics.metrics.catalogue import metrics_for
from validomics.metrics.metric import Metric, Scoring
from validomics.models import archive
from validomics.models.frozen import FrozenModel
from validomics.resampling.evidence import Evidence, External, HeldOut
from validomics.risk.calibration import CalibrationCheck
from validomics.risk.decisions import DecisionCurve
from validomics.studies import risks
from validomics.studies.checks import BatchCheck, PermutationTest
from validomics.studies.transfer import Transfer

CHANCE = "chance"
Source = TypeVar("Source", bound=Evidence)
INTERNAL = ("cv", "bootstrap")
ModelName = str | tuple[str, str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation:
    """The part of a result that is the same for every outcome.

    Attributes:
        kind: The kind of outcome.
        outcome: The training cohort's outcome.
        names: Every model that was judged.
        headline: The one that the answer quotes, which was named before any was fitted.
        compared: The two models whose difference is the added value, if any.
        models: Each model by name, trained on the whole training cohort and frozen. A saved
            result lacks those that hold a user's own estimator.
        frequencies: By model, the share of the outer folds in which it had each gene.
        permutation: The permutation test, if one was asked for.
        batches: The batch check, if batches were given.
        transfer: The figure in each cohort and their summary, with `cohorts` or with several
            validation cohorts.
        left_out: Why each sample was left out, by cohort and sample.
        characteristics: Each cohort's outcome and clinical variables, as counts or quartiles.
        caveats: The answer's sentences on what may undermine the result.
        notes: What was inferred, left out or filled in, in sentences.
        settings: The settings and the seed.
        versions: The software that ran it.
        scoring: The settings of the metrics.
        evidence: The held-out results behind `estimate` and `compare`, by what gave them: `cv`,
            `bootstrap`, and each validation cohort. The first is the default.
        adjusted_ratios: In each validation cohort, the hazard or odds ratio for one SD of the
            headline's signature, which is its score with the clinical variables held fixed;
            adjusted for `nothing`, and for the `clinical` variables.
        proportional_hazards: The test of each term in that adjusted Cox model.
    """

    kind: str
    outcome: Outcome | None
    names: tuple[str, ...]
    headline: str
    compared: tuple[str, str] | None
    models: dict[str, FrozenModel]
    frequencies: dict[str, pd.Series]
    permutation: PermutationTest | None
    batches: BatchCheck | None
    transfer: Transfer | None = None
    left_out: pd.Series | None
    caveats: tuple[str, ...]
    notes: tuple[str, ...]
    settings: dict[str, Any]
    versions: dict[str, str]
    scoring: Scoring
    evidence: dict[str, Evidence]
    characteristics: pd.DataFrame | None = None
    adjusted_ratios: pd.DataFrame | None = None
    proportional_hazards: pd.DataFrame | None = None

    @property
    def model(self) -> FrozenModel | None:
        """The headline's model, frozen."""
        return self.models.get(self.headline)

    @property
    def cohorts(self) -> list[str]:
        """The names of the validation cohorts."""
        return [name for name in self.evidence if name not in INTERNAL]

    def metric(self, name: str | None = None) -> Metric:
        """One of `metrics()` by name; by default the headline's."""
        metrics = self.metrics()
        if name is not None and name not in metrics:
            raise ValueError(f"there is no metric {name!r}; there are {listing(metrics, 30)}")
        return metrics[name or next(iter(metrics))]

    def metrics(self) -> dict[str, Metric]:
        return metrics_for(self.kind, self.scoring)

    def estimate(
        self, model: ModelName | None = None, by: str | None = None, metric: str | None = None
    ) -> Estimate:
        """One model's figure, with its interval.

        Args:
            model: One of `names`; by default the headline's. A model of the grid is
                "selector/classifier" or that pair, "best" is the best of the grid, and "clinical"
                is the model without genes.
            by: "cv", which is the default; "validation" or a validation cohort's name;
                "cohorts", the random-effects mean of `transfer`; or
                "bootstrap", MAQC-II's estimate for models trained on 63% of the patients.
            metric: One of `metrics()`; by default the first.
        """
        number, measure = self._number(model), self.metric(metric)
        return self._evidence(by, measure, number).estimate(measure, number)

    def compare(
        self, a: ModelName, b: ModelName, by: str | None = None, metric: str | None = None
    ) -> Comparison:
        """The figure of `a` less that of `b`, paired on the same splits; `b` may be "chance".

        The arguments are those of `estimate`.
        """
        first, measure = self._number(a), self.metric(metric)
        if b == CHANCE and CHANCE not in self.names:
            if measure.chance is None:
                raise ValueError(f"{measure.label} has no value for chance; name a second model")
            return self._evidence(by, measure, first).compare(measure, first, None, 1)
        second = self._number(b)
        lean = self._adds_genes(first, second) - self._adds_genes(second, first)
        return self._evidence(by, measure, first, second).compare(measure, first, second, lean)

    @property
    def added_value(self) -> Comparison | None:
        """What the genes add to the clinical variables: the first of `compared` less the second."""
        return None if self.compared is None else self.compare(*self.compared)

    def metric_table(self) -> pd.DataFrame:
        """Every metric of every model, with its 95% interval, under CV and in each cohort."""
        rows = {
            (by, name, key): _figures(evidence.estimate(metric, number))
            for by, evidence in self._predicted().items()
            for number, name in enumerate(self.names)
            for key, metric in self.metrics().items()
            if evidence.measures(metric, number) and "/" not in name
        }
        return _table(rows, ["judged_by", "model", "metric"])

    def added_values(self) -> pd.DataFrame:
        """`added_value` in every metric for which higher, or lower, is better."""
        if self.compared is None:
            raise ValueError("this result compares no two models, so it has no added value")
        numbers = [self._number(name) for name in self.compared if name in self.names]
        rows = {
            (by, key): _figures(gap := self.compare(*self.compared, by, key))
            | {"pvalue": gap.pvalue}
            for by, evidence in self._predicted().items()
            for key, metric in self.metrics().items()
            if metric.higher_is_better is not None
            and (len(numbers) == 2 or metric.chance is not None)
            and all(evidence.measures(metric, number) for number in numbers)
        }
        return _table(rows, ["judged_by", "metric"])

    def risk_sources(self, model: ModelName | None = None) -> list[str]:
        """The values of `by` for which a model has a `calibration_check` and a `decision_curve`."""
        return list(self._with_risks(self._predicted(), model))

    def left_out_risks(
        self, model: ModelName | None = None, horizon: Any = None
    ) -> dict[str, External]:
        """With `cohorts`, those that have risks from being left out. `by` takes their names too."""
        if self.transfer is None or self.transfer.matrix is None:
            return {}
        held_out = self.transfer.held_out
        if (wanted := risks.judged_horizon(self.scoring.horizons, horizon)) is not None:
            held_out = risks.followed_beyond(held_out, wanted)
        return self._with_risks(held_out, model)

    def _with_risks(self, sources: dict[str, Source], model: ModelName | None) -> dict[str, Source]:
        name = risks.metric_name("net_benefit", risks.judged_horizon(self.scoring.horizons, None))
        metric, number = self.metrics().get(name), self._number(model)
        return {by: own for by, own in sources.items() if metric and own.measures(metric, number)}

    def calibration_check(
        self, model: ModelName | None = None, by: str | None = None, horizon: Any = None
    ) -> CalibrationCheck:
        """A model's held-out risks beside what happened. `model` and `by` are as in `estimate`.

        Under CV, a yes/no model is judged before the correction that its final model gets.

        Args:
            horizon: For a survival outcome, one of the run's `horizons`; by default the first.
        """
        evidence, number, horizons, wanted = self._risks(model, by, horizon)
        slope, ratio = (
            evidence.estimate(self.metric(risks.metric_name(name, wanted)), number)
            for name in ("calibration_slope", "observed_over_expected")
        )
        check = risks.calibration_of(evidence, number, horizons, wanted)
        return replace(check, slope=slope, observed_over_expected=ratio)

    def decision_curve(
        self,
        model: ModelName | None = None,
        by: str | None = None,
        horizon: Any = None,
        thresholds: Any = None,
    ) -> DecisionCurve:
        """The net benefit of a model's held-out risks; see `calibration_check`, `net_benefit`."""
        return risks.decisions_of(*self._risks(model, by, horizon), thresholds)

    @property
    def folds(self) -> pd.DataFrame | None:
        """Each sample's fold in each repeat. Pass it as `folds` to reuse the same splits."""
        if not isinstance(cv := self.evidence.get("cv"), HeldOut):
            return None
        repeats = pd.RangeIndex(1, len(cv.folds) + 1, name="repeat")
        return pd.DataFrame(cv.folds.T.astype(int) + 1, cv.ids, repeats)

    @property
    def held_out(self) -> pd.DataFrame | None:
        """Each model's score by repeat, fold and sample, from the fit that never saw the sample."""
        if not isinstance(cv := self.evidence.get("cv"), HeldOut):
            return None
        repeats, n = cv.folds.shape
        levels = {
            "repeat": np.arange(1, repeats + 1).repeat(n),
            "fold": cv.folds.ravel().astype(int) + 1,
            "sample": cv.ids.to_flat_index()[np.tile(np.arange(n), repeats)],
        }
        columns = list(self.names)
        if cv.scores.ndim > 3:
            columns = [f"{name}: {label}" for name in self.names for label in self.scoring.labels]
        index = pd.MultiIndex.from_arrays(list(levels.values()), names=list(levels))
        return pd.DataFrame(cv.scores.reshape(repeats * n, -1), index, columns)

    def coefficients(self, model: ModelName | None = None) -> pd.DataFrame:
        """A final model's inputs as in `FrozenModel.to_frame`, with each gene's `frequency`."""
        name = self.names[self._number(model)]
        table = self._frozen(name).to_frame()
        if name in self.frequencies:
            genes = table.index.isin(self._frozen(name).genes)
            shares = self.frequencies[name].groupby(level=0).max().reindex(table.index).fillna(0)
            table["frequency"] = shares.where(genes)
        return table

    def predict(
        self,
        X: Any = None,
        covariates: Any = None,
        *,
        model: ModelName | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Apply a final model, by default the headline's. See `FrozenModel.predict`."""
        return self._frozen(self.names[self._number(model)]).predict(X, covariates, **options)

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        return archive.to_bytes(self.storable())

    def storable(self) -> Self:
        return replace(self, models={k: m for k, m in self.models.items() if m.is_storable})

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Write the result to one file, whole or not at all. `load_study` opens it."""
        archive.save(self.to_bytes(), path, overwrite)

    def _predicted(self) -> dict[str, HeldOut | External]:
        return {by: e for by, e in self.evidence.items() if isinstance(e, HeldOut | External)}

    def _risks(self, model: ModelName | None, by: str | None, horizon: Any) -> risks.Judged:
        known = self._with_risks(self._predicted(), model)
        for name, own in self.left_out_risks(model, horizon).items():
            known.setdefault(name, own)
        if not known:
            raise ValueError("this result holds no held-out risks of that model")
        if by == "validation" and len(self.cohorts) == 1:
            by = self.cohorts[0]
        by = by or next(iter(known))
        if by not in known:
            raise ValueError(f"there are risks by {listing(known, 12)}, not {by!r}")
        horizons = self.scoring.horizons
        wanted = risks.judged_horizon(horizons, horizon)
        return known[by], self._number(model), horizons, wanted

    def _frozen(self, name: str) -> FrozenModel:
        if name not in self.models:
            raise ValueError(
                f"the model {name!r} was not saved with this result: it held an estimator such as "
                "scikit-learn's, or the version that saved it kept no such model"
            )
        return self.models[name]

    def _number(self, model: ModelName | None) -> int:
        name = "/".join(model) if isinstance(model, tuple | list) else model
        if name is None or (name == "best" and name not in self.names):
            name = self.headline
        if name not in self.names:
            ordered = sorted(self.names, key=lambda name: "/" in name)
            raise ValueError(f"no model is named {name!r}; there are {listing(ordered, 12)}")
        return self.names.index(name)

    def _evidence(self, by: str | None, metric: Metric, *models: int) -> Evidence:
        if by == "validation" and len(self.cohorts) == 1:
            by = self.cohorts[0]
        by = by or next(iter(self.evidence))
        known = self.evidence | ({"cohorts": self.transfer} if self.transfer else {})
        if by not in known:
            raise ValueError(f"this study has results by {listing(known, 12)}, not {by!r}")
        for model in models:
            if not known[by].measures(metric, model):
                raise ValueError(f"{by!r} gives no {metric.label} for {self.names[model]!r}")
        return known[by]

    def _adds_genes(self, first: int, second: int) -> bool:
        names = self.names[first], self.names[second]
        if names == self.compared:
            return True
        with_genes, without = (self.models.get(name) for name in names)
        return bool(with_genes and without and with_genes.features and not without.features)


def _figures(estimate: Estimate) -> dict[str, float]:
    low, high = estimate.confidence_interval()
    return {"estimate": estimate.estimate, "se": estimate.se, "ci_low": low, "ci_high": high}


def _table(rows: dict[Any, dict[str, float]], levels: list[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(list(rows), names=levels))
