"""What `study` returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from validomics.base.estimates import Comparison, Estimate
from validomics.base.inputs import listing
from validomics.files.writing import FilePath, claim_folder, write_results
from validomics.learners.grid.grid import CLINICAL
from validomics.models import archive, frozen
from validomics.studies.checks import BatchCheck, PermutationTest
from validomics.studies.evidence import Evidence

if TYPE_CHECKING:
    from validomics.reporting.figures import Plot
    from validomics.studies.learning import LearningCurve

BEST = "best"
Model = str | tuple[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """How well an outcome can be predicted, and how sure that figure is.

    Attributes:
        table: By (selector, classifier): `cv_auc`, `cv_se` (Nadeau–Bengio), `cv_sem` (the
            paper's), `lpo_auc`, `lpo_se`, `size` (chosen on the whole training cohort),
            `validation_auc`, `validation_se`, `validation_mean`, `training_sd` and `testing_sd`;
            on request `batch_auc` and `permutation_p`. What was not run is NaN.
        best: The same figures for the best of the grid: the procedure that picks selector,
            classifier and size together in the inner loop. Quote this, not the table's top row.
            Its `selector` and `classifier` are the picks on the whole training cohort.
        rmse: How far `cv` and `bootstrap` estimates fall from `validation_mean`, over the grid.
        clinical: With covariates, the table of the same classifiers without genes, and their best.
        model: The best of the grid, frozen. A saved study keeps it unless it is scikit-learn's.
        by_size: By (selector, classifier, size): `inner_auc`, and `cv_auc` at that fixed size.
        information: Cumulative Fisher information of the training cohort.
        predictions: The best of the grid's probability for each sample: for a training sample,
            the mean over the resamples that held it out.
        roc: Its ROC curves, by source (`held out` or `validation`).
        performance: Its Brier score, sensitivity and specificity, by source.
        calibration: Its predicted and observed shares, by source and fifth.
        features: Every feature that selection could choose from.
        signatures: By selector, the features of its best model on the whole training cohort.
        rankings: By selector, its features in order, up to the largest size.
        stability: Feature × selector: the share of outer resamples whose signature had it.
        permutation: The permutation test, if one was asked for.
        batches: The batch check, if batches were given.
        notes: What was done to the input, in sentences.
        settings: The settings and the seed.
        versions: The software that ran the study.
        evidence: The held-out results behind `estimate` and `compare`.
    """

    table: pd.DataFrame
    best: pd.Series
    rmse: pd.Series
    clinical: pd.DataFrame | None
    model: frozen.FrozenModel | None
    by_size: pd.DataFrame
    information: pd.Series
    predictions: pd.DataFrame
    roc: pd.DataFrame
    performance: pd.DataFrame
    calibration: pd.DataFrame
    features: pd.Index
    signatures: dict[str, list[Any]]
    rankings: dict[str, list[Any]]
    stability: pd.DataFrame
    permutation: PermutationTest | None
    batches: BatchCheck | None
    notes: tuple[str, ...]
    settings: dict[str, Any]
    versions: dict[str, str]
    evidence: Evidence

    def estimate(self, model: Model = BEST, by: str | None = None) -> Estimate:
        """One model's AUC with its standard error.

        Args:
            model: A (selector, classifier) pair or "selector/classifier"; "best" for the best of
                the grid; "clinical" for the best without genes, or ("clinical", classifier).
            by: "cv", "bootstrap" or "validation"; by default the bootstrap where it was run,
                since the interval from CV is often too narrow when genes are selected.
        """
        return self.evidence.estimate(self._number(model), by or self.evidence.default_method)

    def compare(self, a: Model, b: Model, by: str | None = None) -> Comparison:
        """The AUC of `a` less that of `b`, paired on the same splits.

        Models are named as for `estimate`. The default is the bootstrap where it was run, whose
        standard error comes from the difference of the two models' influence values.
        """
        by = by or self.evidence.default_method
        return self.evidence.compare(self._number(a), self._number(b), by)

    @property
    def added_value(self) -> Comparison | None:
        """With covariates, what the genes add: the best of the grid less the best without genes."""
        return None if self.clinical is None else self.compare(BEST, CLINICAL)

    def _number(self, model: Model) -> int:
        names = ["/".join(pair) for pair in self.table.index] + [BEST]
        if self.clinical is not None:
            names += [f"{CLINICAL}/{name}" for name in self.clinical.index[:-1]] + [CLINICAL]
        name = model if isinstance(model, str) else "/".join(model)
        if name not in names:
            raise ValueError(f"no model is named {name!r}; there are {listing(names[::-1], 12)}")
        return names.index(name)

    def predict(
        self, X: Any, covariates: Any = None, *, threshold: float | None = None
    ) -> pd.DataFrame:
        """Apply the frozen model to new samples. See `FrozenModel.predict`."""
        if self.model is None:
            raise ValueError("this study's best classifier was scikit-learn's, so it was not saved")
        return self.model.predict(X, covariates, threshold=threshold)

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def plot(self, which: str = "models") -> Plot:
        """Draw one of: models, information, sizes, roc, variance, calibration, permutation."""
        from validomics.reporting.study_plots import FIGURES

        if which not in FIGURES:
            raise ValueError(f"which must be one of {listing(FIGURES, 10)}; got {which!r}")
        return FIGURES[which](self)

    def write_report(
        self,
        folder: FilePath,
        overwrite: bool = False,
        *,
        gene_sets: Any = None,
        annotation: Any = None,
        learning_curve: LearningCurve | None = None,
    ) -> None:
        """Write the tables as CSV and `report.html` into a folder.

        Args:
            folder: Made if it is absent.
            overwrite: Replace what an earlier run left there.
            gene_sets: Add the signatures' pathways, from any collection that `enrich` takes.
            annotation: The map from features to those sets' genes, as for `enrich`.
            learning_curve: Add this curve.
        """
        from validomics.reporting.study_report import study_files

        claim_folder(folder, overwrite)
        write_results(folder, study_files(self, gene_sets, annotation, learning_curve), overwrite)

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        whole = self.model is None or self.model.is_storable
        return archive.to_bytes(self if whole else replace(self, model=None))

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Write the study to one file, whole or not at all."""
        archive.save(self.to_bytes(), path, overwrite)

    @property
    def answer(self) -> str:
        """The result in words."""
        wording = {
            "cv": "by nested cross-validation",
            "bootstrap": "by the bootstrap",
            "validation": f"on {len(self.evidence.validation_positive)} independent samples",
        }
        figures = [
            f"{_with_interval(self.estimate(BEST, by))} {wording[by]}"
            for by in self.evidence.methods
        ]
        listed = " and ".join(filter(None, [", ".join(figures[:-1]), figures[-1]]))
        outcome, n = self.settings["outcome"], len(self.evidence.positive)
        inputs = (
            "Expression predicts" if self.clinical is None else "Expression and covariates predict"
        )
        cohort = f"{n} samples"
        if self.evidence.groups is not None:
            cohort += f" in {self.settings['training groups']} groups"
        sentences = [f"{inputs} {outcome} with an AUC of {listed}, when trained on {cohort}."]
        if self.estimate(BEST, self.evidence.methods[-1]).confidence_interval().low <= 0.5:
            which = "The last figure" if len(figures) > 1 else "That"
            sentences.append(f"{which} is not clearly better than chance.")
        if (gain := self.added_value) is not None:
            sentences.append(f"Genes change the covariates' AUC by {_with_interval(gain, '+')}.")
        if self.permutation is not None:
            pvalue, count = self.permutation.pvalue, len(self.permutation.null)
            floor = f", the least that {count:,} shuffles can give" * (pvalue < 1.5 / (count + 1))
            sentences.append(f"The permutation p-value is {pvalue:.2g}{floor}.")
        if self.batches is not None and self.batches.confounded:
            sentences.append(repr(self.batches))
        return " ".join(sentences)

    def __repr__(self) -> str:
        pick = f"{self.best['selector']} + {self.best['classifier']}, size {self.best['size']}"
        lines = [self.answer, f"Final model: {pick}.", *self.notes]
        return "\n".join(lines)


def _with_interval(result: Estimate, sign: str = "") -> str:
    low, high = result.confidence_interval()
    interval = f"95% CI {low:{sign}.2f} to {high:{sign}.2f}" if low == low else result.reason
    if low == high:  # perfect separation of a few cases is no certainty
        interval = "no interval, as its standard error is 0"
    return f"{result.estimate:{sign}.2f} ({interval})"


def load_study(source: FilePath | bytes) -> Study:
    """Open a study from the file that `Study.save` wrote, or from its bytes."""
    return archive.load(source, Study)
