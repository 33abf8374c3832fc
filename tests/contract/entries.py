"""Every public function that takes an outcome, callable on one set of named inputs.

Each guard is tested against all of them. A new function joins by its parameters' names.
"""

import inspect
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import validomics as vo

N = 60
# They take an estimator, matrices of resamples or folders of code; their own tests cover them.
ELSEWHERE = {
    "compare_lpo_auc",
    "concordance_scorer",
    "lpo_auc",
    "run_challenge",
    "variance_components",
}
ROLES = {
    "y": ["y"],
    "time": ["time"],
    "event": ["event"],
    "X": ["X", "expression", "predictions", "risks"],
    "score": ["score", "risk", "p", "probability", "a"],
    "other": ["b"],
    "clinical": ["covariates", "clinical"],
}
GRID = {"selectors": "welch", "classifiers": "dlda", "sizes": [3]}
OPTIONS = {
    "study": GRID | {"repeats": 1, "bootstraps": 0, "executor": "inline"},
    "learning_curve": GRID | {"sample_sizes": [30, 50], "subsamples": 2, "executor": "inline"},
    "prognosis": {"models": [], "repeats": 1, "executor": "inline"},
    "leaderboard": {"subsamples": 0, "permutations": 0, "communities": 0},
    "penalized_path": {"lambdas": [0.05]},
    "predictive_values": {"threshold": 0.5},
}


def inputs(n=N, seed=0, prefix="S"):
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"{prefix}{1001 + k}" for k in range(n)], name="sample")
    X = pd.DataFrame(rng.normal(size=(n, 24)), ids, [f"G{j}" for j in range(24)])
    signal = X["G0"] + rng.normal(size=n)
    return {
        "y": (signal > signal.median()).astype(int).rename("response"),
        "time": (10 * np.exp(-signal / 2)).round(2).rename("time"),
        "event": pd.Series(rng.random(n) < 0.7, ids, name="event").astype(int),
        "X": X,
        "score": 1 / (1 + np.exp(-X["G0"])),
        "other": 1 / (1 + np.exp(-X["G1"])),
        "clinical": pd.DataFrame({"age": 60 + 5 * (signal + rng.normal(size=n))}),
    }


@dataclass(frozen=True)
class Entry:
    name: str

    @property
    def parameters(self):
        return inspect.signature(getattr(vo, self.name)).parameters

    @property
    def arguments(self):
        """The parameter that takes each role."""
        pairs = ((role, name) for role, names in ROLES.items() for name in names)
        return {role: name for role, name in pairs if name in self.parameters}

    @property
    def trains(self):
        return "executor" in self.parameters

    def __call__(self, given, **more):
        horizon = self.parameters.get("horizon")
        required = {"horizon": 10.0} if horizon and horizon.default is horizon.empty else {}
        data = {name: given[role] for role, name in self.arguments.items()}
        return getattr(vo, self.name)(**data | required | OPTIONS.get(self.name, {}) | more)

    def figures(self, given, **more):
        result = self(given, **more)
        if self.name == "penalized_path":
            return np.asarray(result.coef)
        table = result.to_frame() if hasattr(result, "to_frame") else result
        return pd.DataFrame(table).select_dtypes("number").to_numpy(float)

    def validated(self, given, other, **more):
        if self.name == "prognosis":
            validation = {name: other[role] for role, name in self.arguments.items()}
            return self(given, validation=validation, **more)
        pair = other["X"], other["y"]
        return self(given, validation=pair, validation_covariates=other["clinical"], **more)

    def __str__(self):
        return self.name


def _takes_an_outcome(name):
    function = getattr(vo, name)
    return inspect.isfunction(function) and {"y", "time"} & set(
        inspect.signature(function).parameters
    )


ENTRIES = [Entry(name) for name in vo.__all__ if name not in ELSEWHERE and _takes_an_outcome(name)]


def over(condition=lambda entry: True):
    entries = [entry for entry in ENTRIES if condition(entry)]
    assert entries
    return pytest.mark.parametrize("entry", entries, ids=str)


def taking(*roles):
    return over(lambda entry: set(roles) <= set(entry.arguments))


TRAINERS = over(lambda entry: entry.trains)
VALIDATORS = over(lambda entry: "validation" in entry.parameters)
LEAVERS = over(lambda entry: entry.name in ("study", "prognosis", "leaderboard"))


def same(entry, given, expected=None, **more):
    ours, clean = entry.figures(given, **more), entry.figures(expected or inputs())
    np.testing.assert_allclose(ours, clean, rtol=1e-9, atol=1e-12)


def outcome_of(entry):
    return "y" if "y" in entry.arguments else "time"
