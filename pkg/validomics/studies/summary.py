"""From the resamples' records to a study's tables."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, group_codes
from validomics.base.parallel import map_in_order
from validomics.base.versions import versions
from validomics.data.labels import Flags
from validomics.data.splits import FOLDS, Stream
from validomics.discrimination.auc import roc_curve
from validomics.discrimination.components import variance_components
from validomics.discrimination.fisher import cumulative_information
from validomics.models.frozen import FrozenModel, fit_predictor
from validomics.resampling.schemes import CALIBRATING_BOOTSTRAPS, Outcome, Records
from validomics.studies import calibration, checks
from validomics.studies.design import Design, batch_codes
from validomics.studies.evidence import Evidence
from validomics.studies.result import BEST, Study

_COLUMNS = [
    *("cv_auc", "cv_se", "cv_sem", "lpo_auc", "lpo_se", "size"),
    *("validation_auc", "validation_se", "validation_mean", "training_sd", "testing_sd"),
]
_PREFIXES = {"cv": "cv", "bootstrap": "lpo", "validation": "validation"}


def summarise(
    design: Design,
    final: Outcome,
    records: dict[Stream, Records],
    settings: dict[str, Any],
    n_jobs: int | None,
) -> Study:
    engine, grid = design.engine, design.engine.grid
    best = grid.n_models - 1
    evidence = _evidence(design, final, records)
    rows = _model_rows(evidence, records, n_jobs)
    rows["size"] = _sizes(design, final, len(rows))
    batches = _check_batches(design, records[Stream.BATCH], rows)
    permutation = _test_permutations(records[Stream.PERMUTATION], evidence, rows, best)

    pairs = [list(grid.selectors), list(grid.classifiers)]
    table = rows[:best].set_axis(
        pd.MultiIndex.from_product(pairs, names=["selector", "classifier"])
    )
    clinical = None
    if engine.n_covariates:
        clinical = rows[best + 1 :].set_axis(pd.Index([*grid.classifiers, BEST], name="classifier"))
    model, probabilities = _freeze(design, final, records)
    pick = {"selector": model.selector, "classifier": model.classifier}
    errors = table[["cv_auc", "lpo_auc"]].sub(table["validation_mean"], axis=0)
    information = cumulative_information(
        engine.values[: engine.n_genes, : len(engine.positive)].T, engine.positive
    )
    return Study(
        table=table,
        best=pd.Series(pick | rows.iloc[[best]].to_dict("records")[0], name=BEST),
        rmse=np.sqrt((errors**2).mean()).set_axis(["cv", "bootstrap"]).rename("rmse"),
        clinical=clinical,
        model=model,
        by_size=_by_size(design, final, records[Stream.CV]),
        information=pd.Series(
            information, pd.RangeIndex(1, len(information) + 1, name="features"), name="information"
        ),
        **_probability_tables(design, probabilities, model.threshold),
        **_gene_lists(design, final, records),
        permutation=permutation,
        batches=batches,
        notes=(*design.notes, *_caveats(evidence, best)),
        settings=settings,
        versions=versions(),
        evidence=evidence,
    )


def _evidence(design: Design, final: Outcome, records: dict[Stream, Records]) -> Evidence:
    engine, validation = design.engine, design.validation
    n = len(engine.positive)
    validation_groups = None
    if validation is not None and validation.groups is not None:
        validation_groups = group_codes(validation.groups, "validation_groups")[0]
    return Evidence(
        positive=engine.positive.copy(),
        groups=engine.groups if engine.groups.max() + 1 < n else None,
        fold_aucs=records[Stream.CV]["auc"].copy(),
        counts=records[Stream.BOOTSTRAP]["counts"].copy(),
        bootstrap_ranks=records[Stream.BOOTSTRAP]["ranks"][:, :, :n].copy(),
        validation_positive=np.zeros(0, bool) if validation is None else validation.positive.copy(),
        validation_groups=validation_groups,
        validation_scores=final.scores,
    )


def _model_rows(
    evidence: Evidence, records: dict[Stream, Records], n_jobs: int | None
) -> pd.DataFrame:
    validation_ranks = records[Stream.BOOTSTRAP]["ranks"][:, :, len(evidence.positive) :]

    def row(model: int) -> dict[str, float]:
        figures: dict[str, float] = {}
        for method in evidence.methods:
            result, prefix = evidence.estimate(model, method), _PREFIXES[method]
            figures |= {f"{prefix}_auc": result.estimate, f"{prefix}_se": result.se}
        if "cv" in evidence.methods:
            by_repeat = evidence.fold_aucs[:, model].reshape(-1, FOLDS)
            figures["cv_sem"] = by_repeat.std(axis=1, ddof=1).mean() / np.sqrt(FOLDS)
        if validation_ranks.size:
            parts = variance_components(evidence.validation_positive, validation_ranks[:, model])
            figures["validation_mean"] = parts.mean
            figures |= {"training_sd": parts.training_sd, "testing_sd": parts.testing_sd}
        return figures

    models = range(evidence.fold_aucs.shape[1])
    return pd.DataFrame(map_in_order(row, models, n_jobs), columns=_COLUMNS, dtype=float)


def _sizes(design: Design, final: Outcome, n_models: int) -> Any:
    """The chosen sizes, or fewer where a selector ran out of features; 0 without genes."""
    found = final.fit.signatures
    available = np.where(found.columns >= 0, found.slots + 1, 0).max(axis=1)
    selectors, _, positions = final.fit.models
    sizes = np.minimum(np.array(design.engine.grid.sizes)[positions], available[selectors])
    return np.pad(sizes, (0, n_models - len(sizes)))


def _check_batches(
    design: Design, records: Records, rows: pd.DataFrame
) -> checks.BatchCheck | None:
    if (batches := batch_codes(design.training)) is None:
        return None
    engine = design.engine
    rows["batch_auc"] = checks.mean_over_batches(records["auc"], engine.positive, batches[0])
    aucs = records["auc"][:, engine.grid.n_models - 1]
    return checks.check_batches(engine.positive, engine.groups, *batches, aucs, records["ranks"])


def _test_permutations(
    records: Records, evidence: Evidence, rows: pd.DataFrame, best: int
) -> checks.PermutationTest | None:
    if not len(records):
        return None
    # Shuffling groups of mixed outcome can leave a fold with one class, and so with no AUC.
    null = np.nanmean(records["auc"].reshape(-1, *evidence.fold_aucs.shape), axis=1)
    rows["permutation_p"] = checks.permutation_pvalues(rows["cv_auc"].to_numpy(), null)
    statistic, pvalue = rows.loc[best, ["cv_auc", "permutation_p"]]
    return checks.PermutationTest(statistic, pvalue, null[:, best].copy())


def _by_size(design: Design, final: Outcome, folds: Records) -> pd.DataFrame:
    grid = design.engine.grid
    levels = [list(grid.selectors), list(grid.classifiers), grid.sizes]
    index = pd.MultiIndex.from_product(levels, names=["selector", "classifier", "size"])
    outer = folds["auc_by_size"].mean(axis=0).ravel() if len(folds) else np.nan
    return pd.DataFrame({"inner_auc": final.fit.inner_auc.ravel(), "cv_auc": outer}, index)


def _freeze(
    design: Design, final: Outcome, records: dict[Stream, Records]
) -> tuple[FrozenModel, dict[str, Floats]]:
    """The final model, and probabilities (resample × case) for cases that their model never saw.

    The winner's inner scores flatter it, so their calibration is corrected by a second one, fitted
    to what the whole procedure predicted for the outer loop's held-out cases.
    """
    engine, grid = design.engine, design.engine.grid
    outer = records[Stream.CV if len(records[Stream.CV]) else Stream.BOOTSTRAP]
    correction, probabilities = calibration.Calibration(), {}
    if len(outer):
        log_odds = outer["log_odds"][: None if len(records[Stream.CV]) else CALIBRATING_BOOTSTRAPS]
        resamples, cases = np.nonzero(~np.isnan(log_odds))
        correction = calibration.calibrate(log_odds[resamples, cases], engine.positive[cases])
        probabilities["held out"] = correction.probabilities(log_odds)
    selector, classifier, _ = final.fit.models[:, -1]
    predictor = fit_predictor(engine, final.fit)
    model = FrozenModel(
        selector=list(grid.selectors)[selector],
        classifier=list(grid.classifiers)[classifier],
        labels=design.training.labels,
        threshold=float(engine.positive.mean()),
        preparation=design.preparation.subset(predictor.columns),
        encoding=design.encoding,
        predictor=predictor,
        calibration=correction.after(calibration.inner_calibration(final.fit)),
    )
    if design.validation is not None:
        values = engine.values[:, len(engine.positive) :]
        scores = predictor.scores(values[predictor.columns].T, values[engine.n_genes :].T)
        probabilities["validation"] = model.calibration.probabilities(scores)[None]
    return model, probabilities


def _probability_tables(
    design: Design, probabilities: dict[str, Floats], threshold: float
) -> dict[str, Any]:
    tables: dict[str, dict[str, pd.DataFrame]] = {"predictions": {}, "roc": {}, "calibration": {}}
    performance = {}
    for source, predicted in probabilities.items():
        cases = (
            design.validation if source == "validation" and design.validation else design.training
        )
        columns = {"positive": cases.positive, "probability": pd.DataFrame(predicted).mean().array}
        ids = cases.ids.to_flat_index().rename("sample")
        tables["predictions"][source] = pd.DataFrame(columns, ids)
        tables["roc"][source] = _mean_roc(predicted, cases.positive)
        tables["calibration"][source] = calibration.reliability(predicted, cases.positive)
        prevalence = design.engine.positive.mean()
        performance[source] = calibration.performance(
            predicted, cases.positive, threshold, prevalence
        )
    return {name: pd.concat(parts, names=["source"]) for name, parts in tables.items()} | {
        "performance": pd.DataFrame.from_dict(performance, orient="index").rename_axis("source")
    }


def _mean_roc(probabilities: Floats, positive: Flags) -> pd.DataFrame:
    """One fit's curve, or the vertical mean of several: scores are never pooled across fits."""
    rates = ["false_positive_rate", "true_positive_rate"]
    curves = [
        roc_curve(positive[seen], row[seen])[rates].to_numpy().T
        for row, seen in zip(probabilities, ~np.isnan(probabilities), strict=True)
        if 0 < positive[seen].sum() < seen.sum()
    ]
    if len(curves) > 1:
        grid = np.linspace(0, 1, 101)
        mean = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
        curves = [np.array([[0, *grid], [0, *mean]])]
    return pd.DataFrame(curves[0].T if curves else None, columns=rates, dtype=float).rename_axis(
        "point"
    )


def _gene_lists(design: Design, final: Outcome, records: dict[Stream, Records]) -> dict[str, Any]:
    grid, features = design.engine.grid, design.features
    signatures, rankings, stability = {}, {}, {}
    outer = records[Stream.CV]["chosen"], records[Stream.BOOTSTRAP]["chosen"]
    for position, name in enumerate(grid.selectors):
        found = final.fit.signatures.pick(position)
        size = grid.sizes[final.fit.selector_sizes[position]]
        signatures[name] = features[found.up_to(size).columns].tolist()
        rankings[name] = features[found.up_to(grid.sizes[-1]).columns].tolist()
        chosen = np.concatenate([resamples[:, position] for resamples in outer])
        times = np.bincount(chosen[chosen >= 0], minlength=len(features))
        stability[name] = times / len(chosen) if len(chosen) else np.nan
    return {
        "features": features,
        "signatures": signatures,
        "rankings": rankings,
        "stability": pd.DataFrame(stability, features).rename_axis(columns="selector"),
    }


def _caveats(evidence: Evidence, best: int) -> list[str]:
    if evidence.methods == ["validation"]:
        return [
            "With no outer loop, probabilities rest on the inner folds and may be overconfident."
        ]
    if "bootstrap" not in evidence.methods:
        return []
    left_out = getattr(evidence.estimate(best, "bootstrap"), "pairs_left_out", 0)
    note = f"Pairs of cases that no bootstrap held out together, and its AUC omits: {left_out:,}."
    return [note] if left_out else []
