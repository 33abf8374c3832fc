"""What must hold for every learner on every kind of outcome that it takes."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.data import splits
from validomics.data.outcomes import OUTCOMES
from validomics.learners.catalogue import LEARNERS, make_learner
from validomics.resampling.loop import Job


def takes(name, kind):
    try:
        return bool(make_learner(name, name, kind))
    except ValueError:
        return False


CASES = [(name, kind) for name in LEARNERS for kind in OUTCOMES if takes(name, kind)]
CASES += [("grid", "binary"), ("winner", "survival"), ("mean_rank", "survival")]
CASES += [("knn:attractors+top_genes", "survival"), ("cox:clinical+metagenes", "survival")]
EVERY = pytest.mark.parametrize(("name", "kind"), CASES)
N = 60


def patients(seed=0, effect=1.0, n=N):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 16))).add_prefix("G")
    X.iloc[:, 1:6] += 2 * X[["G0"]].to_numpy()
    signal = effect * X["G0"].to_numpy() + rng.normal(size=n)
    X = X.mask((rng.random(X.shape) < 0.02) & (np.arange(16) > 5))
    clinical = pd.DataFrame({"nodes": rng.poisson(2, n), "size": rng.uniform(10, 50, n)})
    clinical = clinical.assign(
        er=rng.random(n) < 0.5, size=clinical["size"].mask(np.arange(n) == 3)
    )
    return {"X": X, "clinical": clinical, "signal": signal, "event": rng.random(n) < 0.8}


def outcome(kind, data):
    signal = data["signal"]
    return {
        "binary": lambda: signal > 0,
        "classes": lambda: np.digitize(signal, [-0.5, 0.5]),
        "continuous": lambda: signal,
        "survival": lambda: np.exp(-signal),
    }[kind]()


def run(name, kind, data, new=None, **options):
    options = {"repeats": 1, "executor": "inline"} | options
    if kind == "survival":
        parts = [(outcome(kind, d), d["event"], d["X"], d["clinical"]) for d in (data, new or data)]
        return vo.prognosis(
            *parts[0],
            validation=parts[1] if new else None,
            models=[name, *["cox:genes"] * (name == "mean_rank")],
            compare=(name, "cox:clinical"),
            gene_lists={"LYM": ["G0", "G1"]},
            top_genes=3,
            **options,
        )
    grid = {"selectors": ["welch", "metagene"], "sizes": [2, 5]} if name == "grid" else {}
    if new:
        options |= {"validation": (new["X"], outcome(kind, new))}
        options |= {"validation_covariates": new["clinical"]}
    how = {"kind": kind, "models": name, "covariates": data["clinical"], "bootstraps": 0}
    return vo.study(data["X"], outcome(kind, data), **how | grid | options)


@cache
def usual(name, kind):
    return run(name, kind, patients())


def own_scores(result):
    return result.held_out.droplevel(["repeat", "fold"]).filter(
        regex=f"^{result.headline.replace('+', '.')}($|: )"
    )


@EVERY
def test_noise_scores_at_chance(name, kind):
    results = [run(name, kind, patients(seed, effect=0, n=80), folds=2) for seed in range(6)]
    gaps = [result.estimate().estimate - result.metric().chance for result in results]
    # The mean's SE is about 0.025. Fitting noise can only make R² worse than chance.
    assert np.mean(gaps) < 0.08
    assert kind == "continuous" or np.mean(gaps) > -0.08


@EVERY
def test_held_out_rows_change_no_fit(name, kind):
    first, data, other = usual(name, kind), patients(), patients(seed=5)
    held_out = np.flatnonzero(first.folds[1] == 1)
    witness, changed = held_out[:3], held_out[3:]
    data["signal"][held_out] = data["signal"][held_out[::-1]] * (1.5 if kind == "continuous" else 1)
    data["event"][held_out] = True
    data["X"].iloc[changed] = other["X"].iloc[changed] + 1
    data["clinical"].iloc[changed] = other["clinical"].iloc[changed]
    second = run(name, kind, data, folds=first.folds)
    assert not own_scores(first).equals(own_scores(second))
    np.testing.assert_array_equal(own_scores(first).loc[witness], own_scores(second).loc[witness])


@EVERY
def test_the_frozen_model_is_the_resampled_one_and_survives_saving(name, kind, tmp_path):
    new = patients(seed=1)
    result = run(name, kind, patients(), new)
    predicted = result.predict(new["X"], new["clinical"])
    resampled = result.evidence["validation"].scores[:, result.names.index(result.headline)]
    if kind == "classes":
        logs = np.log(predicted.filter(like="probability").to_numpy())
        np.testing.assert_allclose(np.diff(logs), np.diff(resampled), atol=1e-9)
    else:
        # The grid's SVMs and logistic fits stop within a tolerance.
        tolerance = 3e-3 if name == "grid" else 1e-9
        np.testing.assert_allclose(predicted["score"], resampled, atol=tolerance)
    result.model.save(tmp_path / "model.vom")
    opened = vo.predict(tmp_path / "model.vom", new["X"], new["clinical"])
    pd.testing.assert_frame_equal(opened, predicted, check_exact=True)
    alone = result.predict(new["X"][4:5], new["clinical"][4:5])
    pd.testing.assert_frame_equal(alone, predicted[4:5], rtol=1e-12)
    reopened = vo.load_study(result.to_bytes())
    assert reopened.answer == result.answer
    pd.testing.assert_frame_equal(reopened.held_out, result.held_out, check_exact=True)


@EVERY
def test_threads_and_a_resumed_run_change_no_bit(name, kind, tmp_path, monkeypatch):
    expected = usual(name, kind).to_bytes()
    monkeypatch.setattr(Job, "task_size", 1)
    assert run(name, kind, patients(), executor=None, n_jobs=2).to_bytes() == expected

    def until_the_third(job, task, run=Job.run):
        if task.first == 2:
            raise KeyboardInterrupt
        return run(job, task)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Job, "run", until_the_third)
        run(name, kind, patients(), checkpoint=tmp_path / "kept")
    assert run(name, kind, patients(), checkpoint=tmp_path / "kept").to_bytes() == expected


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(1) as pool:
        yield pool


@EVERY
def test_another_process_gives_the_same_bits(name, kind, processes):
    assert (
        run(name, kind, patients(), executor=processes).to_bytes() == usual(name, kind).to_bytes()
    )


@EVERY
def test_weights_equal_copies(name, kind, monkeypatch):
    jobs = []
    monkeypatch.setattr(Job, "final", lambda job, final=Job.final: jobs.append(job) or final(job))
    run(name, kind, patients(), folds=2)
    whole, rng = jobs[0].final().training, np.random.default_rng(0)
    weights = splits.bootstrap_weights(whole.outcome.strata, whole.groups, rng)
    penalised = LEARNERS.get(name, "").startswith("penalized")
    if penalised and kind == "survival":
        # Under Efron's rule, as in R's coxph, copies are tied events and a weighted case is not.
        weights = weights.clip(0, 1)
    folds = splits.inner_folds(whole.outcome, whole.groups, weights, rng)
    test = np.flatnonzero(weights == 0)
    weighted = replace(whole, weights=weights, inner_folds=lambda: folds, test_rows=test, shared={})
    rows = np.concatenate([weighted.cases, test])
    ones = (np.arange(len(rows)) < len(weighted.cases)).astype(np.int32)
    copied = replace(
        whole,
        values=np.ascontiguousarray(whole.values[:, rows]),
        outcome=whole.outcome.take(rows),
        groups=whole.groups[rows],
        weights=ones,
        inner_folds=lambda: np.ascontiguousarray(folds[:, rows].clip(0, 1)),
        test_rows=np.flatnonzero(ones == 0),
        clinical=whole.clinical.take(rows),
        shared={},
    )
    # The penalised solver and the SVM stop within a tolerance.
    tolerance = 1e-2 if penalised or name == "grid" else 1e-9
    for learner in jobs[0].learners:
        first, second = learner.fit_many([weighted, copied])
        np.testing.assert_allclose(first[-1].scores, second[-1].scores, atol=tolerance)
