"""What a study compares: selectors × classifiers × signature sizes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from validomics.base.inputs import as_count, listing
from validomics.learners.learner import CLINICAL

SELECTORS = ("welch", "decorrelated", "metagene", "bss_wss", "mean_difference")
SIZES = tuple(range(2, 42, 3))


def _require_number(value: Any, name: str, *, allow_zero: bool = False) -> None:
    valid = isinstance(value, Real) and 0 <= float(value) < math.inf
    if not valid or (value == 0 and not allow_zero):
        bound = "at least 0" if allow_zero else "above 0"
        raise ValueError(f"{name} must be a number {bound}; got {value!r}")


class Classifier:
    """A classifier that is built into the engine."""

    def for_kernel(self) -> tuple[str, float, float]:
        raise NotImplementedError


@dataclass(frozen=True)
class DLDA(Classifier):
    """Linear discriminant analysis on the diagonal of the pooled covariance."""

    def for_kernel(self) -> tuple[str, float, float]:
        return "discriminant", 0, 0


@dataclass(frozen=True)
class LDA(Classifier):
    """Linear discriminant analysis on the pooled covariance plus `ridge`·I."""

    ridge: float = 0.1

    def __post_init__(self) -> None:
        _require_number(self.ridge, "ridge", allow_zero=True)

    def for_kernel(self) -> tuple[str, float, float]:
        return "discriminant", 1, self.ridge


@dataclass(frozen=True)
class QDA(Classifier):
    """Quadratic discriminant analysis on each class's covariance plus `ridge`·I."""

    ridge: float = 0.1

    def __post_init__(self) -> None:
        _require_number(self.ridge, "ridge", allow_zero=True)

    def for_kernel(self) -> tuple[str, float, float]:
        return "discriminant", 2, self.ridge


@dataclass(frozen=True)
class Logistic(Classifier):
    """Logistic regression with an L2 penalty of 1 / `C`, as in scikit-learn."""

    C: float = 1.0

    def __post_init__(self) -> None:
        _require_number(self.C, "C")

    def for_kernel(self) -> tuple[str, float, float]:
        return "logistic", self.C, 0


@dataclass(frozen=True)
class KNN(Classifier):
    """The share of positives among the `k` nearest training cases."""

    k: int = 3

    def __post_init__(self) -> None:
        as_count(self.k, "k", minimum=1)

    def for_kernel(self) -> tuple[str, float, float]:
        return "neighbours", self.k, 0


@dataclass(frozen=True)
class SVM(Classifier):
    """A C-SVC with the kernel exp(−`gamma`·‖u − v‖²)."""

    gamma: float = 0.5
    C: float = 1.0

    def __post_init__(self) -> None:
        _require_number(self.gamma, "gamma")
        _require_number(self.C, "C")

    def for_kernel(self) -> tuple[str, float, float]:
        return "svm", self.gamma, self.C


CLASSIFIERS: dict[str, Classifier] = {
    "lda": LDA(),
    "dlda": DLDA(),
    "qda": QDA(),
    "logistic": Logistic(),
    "knn3": KNN(3),
    "knn11": KNN(11),
    "svm05": SVM(0.5),
    "svm2": SVM(2.0),
}
_KINDS: dict[str, Any] = {
    kind.__name__.lower(): kind for kind in (LDA, DLDA, QDA, Logistic, KNN, SVM)
}


@dataclass(frozen=True)
class Grid:
    """Selectors (presets' names or functions), classifiers (ours or scikit-learn's) and sizes."""

    selectors: dict[str, Any]
    classifiers: dict[str, Any]
    sizes: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.selectors), len(self.classifiers), len(self.sizes)

    def without_genes(self) -> Grid:
        return Grid({CLINICAL: None}, self.classifiers, (0,))


def make_grid(selectors: Any, classifiers: Any, sizes: Any, n_features: int) -> Grid:
    """Check the user's choices. None means all presets; sizes are capped at `n_features`."""
    if sizes is None:
        sizes = SIZES
    counts = [as_count(k, "a size", 1) for k in (sizes if isinstance(sizes, Iterable) else [sizes])]
    if not counts:
        raise ValueError("sizes is empty; give at least one signature size")
    if CLINICAL in (named := _named(SELECTORS if selectors is None else selectors, "selectors")):
        raise ValueError(f"no selector may be named {CLINICAL!r}: that is the model with no genes")
    models = _named(list(CLASSIFIERS) if classifiers is None else classifiers, "classifiers")
    return Grid(
        {name: _selector(value) for name, value in named.items()},
        {name: _classifier(value) for name, value in models.items()},
        tuple(sorted({min(k, n_features) for k in counts})),
    )


def _named(choices: Any, what: str) -> dict[str, Any]:
    if isinstance(choices, Mapping):
        pairs = [(str(name), value) for name, value in choices.items()]
    else:
        single = isinstance(choices, str) or hasattr(choices, "fit")
        items = [choices] if single or not isinstance(choices, Iterable) else choices
        pairs = [(_name_of(value), value) for value in items]
    if not pairs:
        raise ValueError(f"{what} is empty; give at least one")
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"{what} repeats a name among {listing(dict(pairs))}; name each in a dict")
    return dict(pairs)


def _name_of(value: Any) -> str:
    if isinstance(value, str):
        return value.strip().lower()
    if isinstance(value, Classifier):
        return repr(value)
    return getattr(value, "__name__", type(value).__name__)


def _selector(value: Any) -> Any:
    if callable(value):
        return value
    if isinstance(value, str) and _name_of(value) in SELECTORS:
        return _name_of(value)
    raise ValueError(f"unknown selector {value!r}; use {listing(SELECTORS)} or a scoring function")


def _classifier(value: Any) -> Any:
    if isinstance(value, str):
        return CLASSIFIERS.get(_name_of(value)) or _from_text(value)
    scorable = hasattr(value, "decision_function") or hasattr(value, "predict_proba")
    if isinstance(value, Classifier) or (scorable and not isinstance(value, type)):
        return value
    raise ValueError(
        f"{value!r} is no classifier: give a preset's name, an instance such as KNN(k=5), or a "
        "scikit-learn classifier with decision_function or predict_proba"
    )


def _from_text(text: str) -> Classifier:
    """`svm:gamma=0.1:C=10`, the form in which the command line and R set parameters."""
    kind, *settings = _name_of(text).split(":")
    try:
        pairs = [setting.replace("c=", "C=").split("=") for setting in settings]
        return _KINDS[kind](**{name.strip(): float(number) for name, number in pairs})
    except (KeyError, TypeError, ValueError):
        raise ValueError(
            f"unknown classifier {text!r}; use {listing(CLASSIFIERS, 8)}, or set parameters as in "
            "'knn:k=5', 'svm:gamma=0.1:C=10', 'logistic:C=0.1' or 'lda:ridge=1'"
        ) from None
