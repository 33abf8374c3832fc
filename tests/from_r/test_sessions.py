"""Whole R sessions: the same bits as Python, a restart, an interrupt, and the set-up."""

import inspect
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from tests.reference.leave_pair_out import draw_counts

R_INPUTS = """
doubles <- function(name) readBin(name, "double", file.size(name) / 8)
X <- matrix(doubles("X"), ncol = 50, dimnames = list(paste0("g", 1:150), paste0("s", 1:50)))
y <- doubles("y"); time <- doubles("time"); event <- doubles("event"); a <- X[1, ]; b <- X[2, ]
counts <- t(matrix(doubles("counts"), 50))
grid <- list(X, y, selectors = "welch", classifiers = c("lda", "svm:C=10"), sizes = 2:3, seed = 3)
"""
GRID = {"selectors": "welch", "classifiers": ["lda", "svm:C=10"], "sizes": [2, 3], "seed": 3}
MODELS = ["cox:clinical", "cox:clinical+genes"]


@pytest.fixture(scope="module")
def both(in_r, tmp_path_factory):
    """Each analysis in R and in Python: the folder of R's numbers, and Python's by name."""
    folder, rng = tmp_path_factory.mktemp("both"), np.random.default_rng(0)
    y, time, event = np.arange(50) % 2, rng.exponential(size=50), rng.integers(2, size=50)
    X = pd.DataFrame(
        rng.normal(8, 1, (50, 150)) + np.outer(y, np.arange(150) < 5),
        [f"s{i + 1}" for i in range(50)],
        [f"g{j + 1}" for j in range(150)],
        copy=False,
    )
    counts, a, b = draw_counts(rng, y, 150), X["g1"], X["g2"]
    for name, values in {"X": X, "y": y, "time": time, "event": event, "counts": counts}.items():
        np.asarray(values, float).tofile(folder / name)

    def figures(result):
        return [result.estimate, result.se, *result.confidence_interval(0.9)]

    study = vo.study(X, y, repeats=1, bootstraps=20, **GRID)
    genes = list(X.columns)
    pairs = {
        "vo_fisher_scores(X, y)": vo.fisher_scores(X, y),
        "vo_cumulative_information(X, y)": vo.cumulative_information(X, y),
        "figures(vo_auc(y, a))": figures(vo.auc(y, a)),
        "figures(vo_compare_auc(y, a, b))": figures(vo.compare_auc(y, a, b)),
        "vo_roc_curve(y, a)": vo.roc_curve(y, a),
        "figures(vo_lpo_auc(y, X, counts))": figures(vo.lpo_auc(y, X.T, counts)),
        "figures(vo_compare_lpo_auc(y, X, round(X), counts))": figures(
            vo.compare_lpo_auc(y, X.T, X.T.round(), counts)
        ),
        "as.data.frame(vo_variance_components(y, X))": vo.variance_components(y, X.T).to_frame(),
        "figures(vo_cohen_kappa(y, event))": figures(vo.cohen_kappa(y, event)),
        "vo_concordance(time, event, a, 'uno')$influence": vo.concordance(
            time, event, a, "uno"
        ).influence,
        "figures(vo_compare_concordance(time, event, a, b))": figures(
            vo.compare_concordance(time, event, a, b)
        ),
        "vo_column_concordance(time, event, t(X))": vo.column_concordance(time, event, X),
        "study$table": study.table,
        "predict(study, X)": study.predict(X),
        "do.call(vo_learning_curve, c(grid, list(c(30, 40, 50), subsamples = 2)))$table": (
            vo.learning_curve(X, y, [30, 40, 50], subsamples=2, **GRID).table.reset_index()
        ),
        "predict(vo_signature_classifier(X, y, seed = 3), X)$score": vo.SignatureClassifier(
            random_state=3
        )
        .fit(X, y)
        .decision_function(X),
        "vo_enrich(rownames(X)[1:9], list(s = rownames(X)[7:30]), X)": vo.enrich(
            genes[:9], {"s": genes[6:30]}, X
        ),
        "vo_congruence(list(a = study, b = c('g1', 'g9')))$gene_kappa": vo.congruence(
            {"a": study, "b": ["g1", "g9"]}
        ).gene_kappa,
        "vo_leaderboard(time, event, t(X[1:6, ]), seed = 3)$table": vo.leaderboard(
            time, event, X.iloc[:, :6], seed=3
        ).table,
        "vo_prognosis(time, event, X, data.frame(b), repeats = 1, seed = 3, "
        f"models = c{tuple(MODELS)})$table": vo.prognosis(
            time, event, X, b.to_frame("b"), repeats=1, seed=3, models=MODELS
        ).table,
        "vo_rank_genes(time, event, X)": vo.rank_genes(time, event, X),
        "vo_association(X, a)": vo.association(X, a),
        "vo_find_attractor(X, 'g1')$metagene": vo.find_attractor(X, "g1").metagene,
        "vo_scan_attractors(X, 3)$table$strength": vo.scan_attractors(X, 3).table["strength"],
        "vo_genomic_instability(X, 8, 1:150)": vo.genomic_instability(X, 8, np.arange(150) + 1),
        "t(vo_snm(X, y, event)$normalized)": vo.snm(X, y, event).normalized,
    }
    code = """
    study <- do.call(vo_study, c(grid, repeats = 1, bootstraps = 20))
    saveRDS(study, "study.rds")
    figures <- function(x) c(x$estimate, x$se, confint(x, level = 0.9))
    keep <- function(x, name) {
      writeBin(as.double(unlist(if (is.list(x)) Filter(is.numeric, x) else x)), name)
    }
    """
    in_r(R_INPUTS + code + "\n".join(f"keep({r}, '{i}')" for i, r in enumerate(pairs)), folder)
    return folder, pairs


def test_r_gives_pythons_bits_also_after_a_restart(both, in_r):
    folder, pairs = both
    for number, (call, expected) in enumerate(pairs.items()):
        if isinstance(expected, pd.DataFrame):
            expected = expected.select_dtypes("number")
        expected = np.asarray(expected, float).ravel("F")
        np.testing.assert_array_equal(np.fromfile(folder / str(number)), expected, call)

    code = """
    study <- readRDS("study.rds")
    print(study)
    stopifnot(!reticulate::py_available())
    # Python starts in each child, and then in the parent.
    forked <- parallel::mclapply(1:2, function(i) predict(study, X)$probability, mc.cores = 2)
    writeBin(forked[[2]], "again")
    svg("figure.svg"); plot(study); invisible(dev.off())
    """
    assert "Expression predicts" in in_r(R_INPUTS + code, folder).stdout
    assert list(np.fromfile(folder / "again")) == list(pairs["predict(study, X)"]["probability"])
    assert "<image" not in (folder / "figure.svg").read_text()


def test_progress_shows_and_an_interrupt_returns_to_r(r_environment):
    code = """
    library(validomics)
    X <- matrix(rnorm(500 * 60), 500)
    run <- function(n) vo_study(X, rep(0:1, 30), repeats = 0, bootstraps = n, progress = TRUE)
    cat(tryCatch(run(20000), interrupt = function(condition) "interrupted"), class(run(5))[1])
    """
    command = ["Rscript", "-e", "; ".join(filter(None, map(str.strip, code.splitlines())))]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=r_environment, **pipes) as session:
        try:
            shown = b""
            while shown.count(b"left") < 2:
                shown += (more := session.stderr.read1())
                assert more, shown
            session.send_signal(signal.SIGINT)
            printed, rest = session.communicate(timeout=60)
        finally:
            session.kill()
    assert printed == b"interrupted vo_study"
    assert b"Traceback" not in rest


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs a virtual environment")
def test_setup_is_asked_for_and_then_finds_an_environment(in_r, tmp_path):
    code = f"""
    cat(tryCatch(vo_auc(0:1, 1:2), validomics_error = conditionMessage))
    vo_setup(env = "{sys.prefix}")
    print(vo_auc(0:1, 1:2))
    """
    done = in_r(code, tmp_path, RETICULATE_PYTHON=None, R_USER_CONFIG_DIR=str(tmp_path))
    assert re.search("Run vo_setup.*AUC 1.0000", done.stdout)


def test_every_python_function_has_its_r_front_with_the_same_arguments():
    python_only = {"concordance_scorer", "executor", "layer"}
    renamed = {"load_study": {"source"}, "load_model": {"source"}, "read_samples": {"columns"}}
    renamed |= {
        "predict": {"self", "clinical"},
        "recalibrate": {"self"},
        "read_cohort": {"columns"},
    }
    functions = {name: getattr(vo, name) for name in set(vo.__all__) - python_only}
    functions["challenge"] = functions.pop("run_challenge")
    functions |= {name: getattr(vo.FrozenModel, name) for name in ("predict", "recalibrate")}
    for name in ("estimate", "compare", "calibration_check", "decision_curve", "coefficients"):
        functions[name], renamed[name] = getattr(vo.Evaluation, name), {"self"}
    folder = Path(__file__).parents[2] / "r_bridge" / "R"
    source = "".join(path.read_text() for path in folder.glob("*.R"))
    for name, function in functions.items():
        if inspect.isfunction(function):
            found = re.findall(
                rf"^vo_{name}(?:\.default)? <- function(.*?)\) \S", source, re.M | re.S
            )
            assert found, name
            wanted = set(inspect.signature(function).parameters) - python_only
            assert wanted - set(re.findall(r"\w+", found[-1])) == renamed.get(name, set()), name
