import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from validomics.data.outcomes.survival import log_rank_scores
from validomics.learners.features.ranking import TopGenes
from validomics.learners.survival.boosting import BoostedCox
from validomics.learners.survival.cox import CoxRegression
from validomics.learners.survival.ensembles import MeanRankEnsemble
from validomics.learners.survival.forest import SurvivalForest
from validomics.learners.survival.neighbours import SurvivalNeighbours
from validomics.survival.concordance import concordance

LEARNERS = [
    CoxRegression(),
    CoxRegression("auto", ["age", "stage"]),
    SurvivalForest(trees=30),
    BoostedCox(trees=60, learning_rate=0.1),
    SurvivalNeighbours(),
    MeanRankEnsemble([CoxRegression(), SurvivalNeighbours()]),
]


def test_cox_equals_coxph(simulate, rscript, tmp_path):
    cohort = simulate(80, genes=90)
    table = pd.concat([cohort.y.round(1), cohort.clinical, cohort.expression], axis=1)
    table.iloc[0, :2] = [0.0, True]
    table.loc[table["time"] == 0, "time"] = 0.05
    table.iloc[0, 0], table["marker"] = 0.0, table["G0"]
    table.loc["P0", "marker"] = 90  # a log hazard far above all others
    table.astype({"event": int}).to_csv(tmp_path / "d.csv")
    printed = rscript(
        """library(survival); d <- read.csv(commandArgs(TRUE)[1]); y <- Surv(d$time, d$event)
        tight <- coxph.control(eps = 1e-11, iter.max = 100); g <- as.matrix(d[paste0("G", 0:89)])
        show <- function(x) cat(sprintf("%.12g", x), "\n")
        plain <- coxph(y ~ age + marker + stage, d, control = tight)
        show(coef(plain)); show(sqrt(diag(vcov(plain))))
        for (k in c(5, 70, 90))
          show(coef(coxph(y ~ age + ridge(g[, 1:k], theta = 30), d, control = tight)))""",
        tmp_path / "d.csv",
    )
    coefficients, errors, *ridges = (np.loadtxt([line]) for line in printed.splitlines())
    y = table[["time", "event"]]
    plain = CoxRegression().fit(table[["age", "marker", "stage"]], y).to_frame()
    plain = plain.loc[["age", "marker", "stage=ii", "stage=iii"]]
    assert plain.loc["marker", "coefficient"] * 90 > 30
    np.testing.assert_allclose(plain["coefficient"], coefficients, rtol=1e-7)
    np.testing.assert_allclose(plain["se"], errors, rtol=1e-7)
    for expected in ridges:  # solved directly, by conjugate gradients, and in the rows' space
        X = table[["age", *cohort.expression.columns[: len(expected) - 1]]]
        np.testing.assert_allclose(CoxRegression(30, ["age"]).fit(X, y).coef_, expected, atol=1e-7)


def test_clinical_cox_on_metabric(metabric, rscript, tmp_path):
    X, y = metabric["train"]
    model = CoxRegression().fit(X, y)
    assert model.score(*metabric["test"]) == pytest.approx(0.6685, abs=5e-5)
    y.join(X.fillna(X.median())).to_csv(tmp_path / "d.csv", index=False)
    code = """library(survival); d <- read.csv(commandArgs(TRUE)[1])
    cat(sprintf("%.12g", coef(coxph(Surv(os_months, os_event) ~ ., d))))"""
    expected = np.loadtxt(io.StringIO(rscript(code, tmp_path / "d.csv")))
    np.testing.assert_allclose(model.coef_, expected, rtol=1e-6)


def test_forest_is_as_good_as_ranger_on_metabric(metabric, rscript, tmp_path):
    medians = metabric["train"][0].median()
    for name, (X, y) in metabric.items():
        y.join(X.fillna(medians)).to_csv(tmp_path / f"{name}.csv", index=False)
    code = """setwd(commandArgs(TRUE)[1]); d <- read.csv("train.csv")
    forest <- ranger::ranger(x = d[-(1:2)], y = survival::Surv(d$os_months, d$os_event), seed = 1,
      num.trees = 100, min.node.size = 20, splitrule = "maxstat", oob.error = F, num.threads = 1)
    cat(rowSums(predict(forest, read.csv("test.csv"), num.threads = 1)$chf))"""
    X, y = metabric["test"]
    theirs = concordance(y["os_months"], y["os_event"], np.loadtxt([rscript(code, tmp_path)]))
    # Either forest's C moves by about 0.002 with its seed.
    assert SurvivalForest().fit(*metabric["train"]).score(X, y) > theirs.estimate - 0.005


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)
def test_learners_take_labels_and_gaps_and_predict_risk(learner, simulate):
    training, new = simulate(200, 10), simulate(200, 10, seed=1)
    X, X_new = (cohort.clinical.join(cohort.expression) for cohort in (training, new))
    X.iloc[:5, :3] = np.nan
    before = X.copy()
    with pytest.raises(NotFittedError):
        learner.predict(X)
    model = clone(learner).fit(X, training.y[::-1])
    assert X.equals(before)
    assert model.score(X_new, new.y[::-1]) > 0.69
    risks = model.predict(X_new)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X_new.iloc[:, ::-1]), risks)
    np.testing.assert_allclose(model.predict(X_new[:1]), risks[:1])
    gap, median = X_new[:1].assign(age=np.nan), X_new[:1].assign(age=X["age"].median())
    assert model.predict(gap) == model.predict(median)
    far = clone(learner).fit(X.assign(G0=X["G0"] + 1e9), training.y)
    assert np.corrcoef(far.predict(X_new.assign(G0=X_new["G0"] + 1e9)), risks)[0, 1] > 0.999
    with pytest.raises(ValueError, match="lacks the columns 'age'"):
        model.predict(X_new.drop(columns="age"))


def test_pipelines_and_searches(simulate):
    cohort = simulate()
    pipeline = make_pipeline(TopGenes(), CoxRegression(10))
    search = GridSearchCV(pipeline, {"topgenes__count": [1, 10]}, cv=3)
    search.fit(cohort.expression.to_numpy(), cohort.y.to_numpy(float))
    assert search.best_params_ == {"topgenes__count": 10}


def test_the_automatic_penalty_suits_no_few_and_many_effects():
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 301))
    for genes, effect in ((0, 0), (2, 0.9), (300, 0.08)):
        hazard = np.exp(0.6 * X[:, 0] + effect * X[:, 1 : genes + 1].sum(axis=1))
        y = np.column_stack([random.exponential(1 / hazard), random.random(900) < 0.8])
        models = [CoxRegression(p, [0]).fit(X[:250], y[:250]) for p in ("auto", 1e2, 1e3, 1e6)]
        automatic, *fixed = (model.score(X[250:], y[250:]) for model in models)
        assert automatic > max(fixed) + (0.03 if genes == 2 else -0.015)
        assert sorted(models[0].released_) == ([1, 2] if genes == 2 else [])


@pytest.mark.parametrize("genes", [1, 12, 700])
def test_the_automatic_penalty_maximises_the_evidence(genes):
    random = np.random.default_rng(genes)
    X = random.normal(size=(60, 1 + genes))
    time = random.exponential(np.exp(-X[:, 0] - X[:, 1:].sum(axis=1) / genes**0.5))
    event = random.random(60) < 0.8
    Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    shares = (time >= time[event, None]) * np.exp(
        CoxRegression().fit_matrix(X[:, :1], time, event).predict_matrix(X[:, :1])
    )
    shares /= shares.sum(axis=1, keepdims=True)
    A = Z.T @ (np.diag(shares.sum(axis=0)) - shares.T @ shares) @ Z
    values, vectors = np.linalg.eigh(A[1:, 1:] - np.outer(A[0, 1:], A[0, 1:]) / A[0, 0])
    u = (event - shares.sum(axis=0)) @ Z[:, 1:] @ vectors
    tried = np.geomspace(genes / 2, 100 * values.sum(), 200)[:, None]
    evidence = (u**2 / (values + tried) - np.log1p(values / tried)).sum(axis=1)
    model = CoxRegression("auto", [genes]).fit_matrix(X[:, ::-1], time, event)
    assert model.penalty_ == pytest.approx(tried[evidence.argmax(), 0])


def test_cox_on_columns_that_say_nothing_or_everything(simulate):
    cohort = simulate()
    X = cohort.clinical[["age"]]
    redundant = CoxRegression().fit(X.assign(twice=2 * X["age"], same=0.1), cohort.y)
    alone = CoxRegression().fit(X, cohort.y)
    np.testing.assert_allclose(redundant.coef_, [alone.coef_[0], 0, 0])
    np.testing.assert_allclose(redundant.se_, [alone.se_[0], np.nan, np.nan])
    with pytest.warns(ConvergenceWarning, match="infinite"):
        CoxRegression().fit(X.assign(spared=~cohort.event), cohort.y)
    with pytest.raises(ValueError, match="too many"):
        CoxRegression().fit(cohort.expression[:30], cohort.y[:30])
    with pytest.raises(ValueError, match="unpenalised names 'Age'"):
        CoxRegression(1, ["Age"]).fit(X, cohort.y)
    with pytest.raises(ValueError, match="penalty must be"):
        CoxRegression(-1).fit(X, cohort.y)
    with pytest.raises(ValueError, match="no event"):
        CoxRegression().fit(X, cohort.y.assign(event=False))


def test_trees_find_a_bend_that_cox_misses_and_threads_change_nothing():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 2))
    y = np.column_stack([random.exponential(np.exp(-2 * np.abs(X[:, 0]))), np.ones(600)])
    one, two = (SurvivalForest(20, n_jobs=jobs).fit(X[:300], y[:300]) for jobs in (1, 2))
    assert np.array_equal(one.predict(X), two.predict(X))
    assert CoxRegression().fit(X[:300], y[:300]).score(X[300:], y[300:]) < 0.56
    assert one.score(X[300:], y[300:]) > 0.7
    boosted = BoostedCox(learning_rate=0.2).fit(X[:300], y[:300])
    assert boosted.score(X[300:], y[300:]) > 0.7
    assert BoostedCox(learning_rate=0.2).fit(X[300:], y[:300]).trees_ < boosted.trees_


def test_neighbours_equal_the_formula(simulate):
    cohort = simulate(60, 4 + 10)
    X, time, event = cohort.expression.to_numpy(), cohort.time.to_numpy(), cohort.event.to_numpy()
    known, time, event = X[:50], time[:50], event[:50]
    weights = [abs(concordance(time, event, x).estimate - 0.5) / x.std() for x in known.T]
    hazard = event / (time >= time[:, None]).sum(axis=1)
    scores = event - (time <= time[:, None]) @ hazard
    distances = np.linalg.norm((known - X[55]) * weights, axis=1)
    near = np.argsort(distances)[:7]
    model = SurvivalNeighbours(7).fit(known, cohort.y[:50])
    assert model.predict(X[[55]]) == pytest.approx(
        np.average(scores[near], weights=1 / distances[near])
    )


@pytest.mark.filterwarnings("ignore:a coefficient may be infinite")
@pytest.mark.parametrize("penalty", [0, "auto"])
def test_a_variable_that_orders_the_events_keeps_its_direction(penalty):
    for seed in range(20):
        random = np.random.default_rng(seed)
        X = random.normal(size=(80, 30 if penalty else 3))
        y = pd.DataFrame({"time": np.exp(-X[:, 0]), "event": random.random(80) < 0.7})
        X[:, 0] += random.normal(0, 0.01 * (seed % 2), 80)
        assert CoxRegression(penalty).fit(X, y).score(X, y) > 0.9


def test_neighbours_equal_scikit_learns(simulate):
    cohort, new = simulate(300), simulate(200, seed=1).expression
    X, model = cohort.expression, SurvivalNeighbours().fit(cohort.expression, cohort.y)
    scores = log_rank_scores(cohort.time.to_numpy(), cohort.event.to_numpy())
    factor = model.weights_ / X.std()
    peer = KNeighborsRegressor(30, weights="distance").fit(X * factor, scores)
    assert model.predict(new) == pytest.approx(peer.predict(new * factor), abs=1e-9)
    assert model.training_risk(X.to_numpy()) == pytest.approx(peer.predict(None), abs=1e-9)


def test_equally_near_neighbours_all_count_whatever_their_order(simulate):
    cohort = simulate(300)
    X = cohort.clinical[["stage"]]
    risks = SurvivalNeighbours().fit(X, cohort.y).predict(X)
    scores = pd.Series(log_rank_scores(cohort.time.to_numpy(), cohort.event.to_numpy()), X.index)
    assert risks == pytest.approx(scores.groupby(X["stage"]).transform("mean").to_numpy())
    assert len(set(risks)) == 3
