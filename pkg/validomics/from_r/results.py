"""Results as R shows them: fields, properties, printed text and table.

A result whose methods R may call later also carries its twin, the bytes from which Python makes it
again. So an R object points at nothing in Python, and survives `saveRDS` and a fork.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.estimates import Comparison, Estimate
from validomics.bioc import wire
from validomics.from_r import loans
from validomics.from_r.nodes import Kind, Writer

# Tables of samples × genes, which R takes as matrices with genes in rows.
_EXPRESSION = {"expression", "signal", "pvalues", "calls", "normalized"}
_SQUARE = {"estimate", "se", "overlap", "gene_kappa", "pathway_kappa", "consistency"}
_INTERNAL = {
    "Study": {"evidence", "models", "outcome", "scoring", "frequencies", "held_out"},
    "Prognosis": {"evidence", "models", "outcome", "scoring", "frequencies", "held_out"},
    "FrozenModel": {
        "preparation",
        "encoding",
        "predictor",
        "calibration",
        "is_storable",
        "steps",
        "used",
        "instability",
    },
    "FittedClassifier": {"predictor"},
    "Kappa": {"table"},  # R makes its own
}
_WITHOUT_TABLE = {"GeneSets", "SnmResult"}  # theirs only repeats the fields, at great length


class Presenter(Writer):
    def array(self, values: Any) -> Any:
        if values.size >= loans.SMALLEST and values.dtype == np.float64:
            return [Kind.LOAN, loans.lend(np.asarray(values))]
        return super().array(values)

    def record(self, value: Any, **instead: Any) -> list[Any]:
        """Names with a dot become R's attributes.

        Scalars travel together, which is quicker. The first vector holds the number of parts, their
        order and the numbers; the second the parts' names and the strings. Other parts follow.
        """
        kind: type = type(value)
        parts = {name: getattr(value, name) for name in _shown(kind)}
        shown_as = Comparison if isinstance(value, Comparison) else kind
        parts |= {".class": shown_as.__name__, ".text": repr(value)}
        parts |= _interval(value) if isinstance(value, Estimate) else self._extras(value, parts)
        numbers = {k: v for k, v in parts.items() if type(v) in (int, float, np.float64)}
        texts = {k: v for k, v in parts.items() if isinstance(v, str)}
        others = {k: v for k, v in parts.items() if k not in numbers and k not in texts}
        names = [*numbers, *texts, *others]
        order = [names.index(name) + 1 for name in parts]
        return [
            Kind.RESULT,
            np.array([len(names), *order, *numbers.values()], dtype=np.float64),
            "\0".join([*names, *texts.values(), ""]).encode(errors="replace"),
            *(self._field(name, part) for name, part in others.items()),
        ]

    def _field(self, name: str, value: Any) -> Any:
        if isinstance(value, pd.DataFrame) and name in _EXPRESSION | _SQUARE:
            return self.matrix(value)
        return self.write(value)

    def _extras(self, value: Any, parts: dict[str, Any]) -> dict[str, Any]:
        matrices = {
            name: part
            for name, part in parts.items()
            if name in _EXPRESSION and isinstance(part, pd.DataFrame)
        }
        extras: dict[str, Any] = {}
        if hasattr(value, "to_frame") and type(value).__name__ not in _WITHOUT_TABLE:
            extras[".table"] = value.to_frame()
        if hasattr(value, "to_bytes"):
            return extras | {".archive": value.to_bytes()}
        # R hands the matrices back from its own fields, so only their axes' names are stored.
        axes = {name: [part.index.name, part.columns.name] for name, part in matrices.items()}
        stored = bytes(wire.encode(Writer().record(value, **axes)))
        return extras | {".stored": stored, ".matrices": list(matrices)}


@functools.cache
def _shown(kind: type) -> list[str]:
    names = [field.name for field in dataclasses.fields(kind)]
    members = inspect.getmembers(kind, lambda member: isinstance(member, property))
    names += [name for name, _ in members if name not in ("label", "bounds")]
    hidden = _INTERNAL.get(kind.__name__, set())
    return [name for name in names if name not in hidden and not name.startswith("_")]


def _interval(result: Estimate) -> dict[str, Any]:
    """The twin gives the interval at other levels. It leaves out the long `influence`."""
    low, high = result.confidence_interval()
    without = {"influence": None} if hasattr(result, "influence") else {}
    stored = bytes(wire.encode(Writer().record(result, **without)))
    return {"ci_low": low, "ci_high": high, ".label": result.label, ".stored": stored}
