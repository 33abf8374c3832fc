"""Results as R shows them: fields, properties, printed text and table.

A result whose methods R may call later also carries its twin, the bytes from which Python makes it
again. So an R object points at nothing in Python, and survives `saveRDS` and a fork.
"""

from __future__ import annotations

import dataclasses
import functools
import gc
import inspect
import re
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.containers import PairMatrix, SampleMatrix
from validomics.base.estimates import Comparison, Estimate
from validomics.bioc import wire
from validomics.from_r import loans
from validomics.from_r.nodes import Kind, Writer
from validomics.models import archive

# A field whose type comes from these is a working part, and stays inside the twin.
_MACHINERY = tuple(
    f"validomics.{place}"
    for place in (
        "data.",
        "learners.features.rules",
        "learners.grid.",
        "learners.learner",
        "learners.links",
        "metrics.metric",
        "models.screening",
        "preparation.",
        "resampling.",
    )
)
# Plain data that R asks for when it is wanted, as it can be large; or that R has no use for.
_ON_REQUEST = {
    "Evaluation": {"models", "frequencies", "held_out"},
    "FrozenModel": {"used", "gene_map", "is_storable"},
    "FittedClassifier": {"unnamed_genes"},
    "Kappa": {"table"},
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
        types = _shown(kind)
        parts = {name: getattr(value, name) for name in types}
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
            *(self._field(part, types.get(name, ())) for name, part in others.items()),
        ]

    def _field(self, value: Any, types: Sequence[Any]) -> Any:
        if value is not None and (SampleMatrix in types or PairMatrix in types):
            return self.matrix(value)
        return self.write(value)

    def _extras(self, value: Any, parts: dict[str, Any]) -> dict[str, Any]:
        extras: dict[str, Any] = {}
        if hasattr(value, "to_frame") and type(value).__name__ not in _WITHOUT_TABLE:
            extras[".table"] = value.to_frame()
        extras[".rows"] = {
            name: part.index.name
            for name, part in (parts | extras).items()
            if isinstance(part, pd.DataFrame) and isinstance(part.index.name, str)
        }
        if hasattr(value, "to_bytes"):
            return extras | {".archive": archive.to_bytes(value), ".fits": _r_models(value)}
        # R hands the matrices back from its own fields, so only their axes' names are stored.
        kind: type = type(value)
        axes = {
            name: [part.index.name, part.columns.name]
            for name, types in _shown(kind).items()
            if SampleMatrix in types and (part := parts[name]) is not None
        }
        stored = bytes(wire.encode(Writer().record(value, **axes)))
        return extras | {".stored": stored, ".matrices": list(axes)}


@functools.cache
def _shown(kind: type) -> dict[str, list[Any]]:
    """The fields and properties that R shows, each with the types in its annotation."""
    names = [field.name for field in dataclasses.fields(kind)]
    members = inspect.getmembers(kind, lambda member: isinstance(member, property))
    names += [name for name, _ in members if name not in ("label", "bounds")]
    hidden = {name for owner in kind.__mro__ for name in _ON_REQUEST.get(owner.__name__, ())}
    found = {name: _types(kind, name) for name in names if name not in hidden and name[0] != "_"}
    return {name: types for name, types in found.items() if not any(map(_is_machinery, types))}


def _types(kind: type, name: str) -> list[Any]:
    """`get_type_hints` would stop at the names that are imported for type checking alone."""
    for owner in kind.__mro__:
        text = inspect.get_annotations(owner).get(name)
        if isinstance(member := vars(owner).get(name), property):
            text = member.fget.__annotations__.get("return", "")
        if text is not None:
            known = vars(sys.modules[owner.__module__])
            return [known[word] for word in re.findall(r"\w+", str(text)) if word in known]
    return []


def _is_machinery(kind: Any) -> bool:
    return isinstance(kind, type) and kind.__module__.startswith(_MACHINERY)


def _r_models(value: Any) -> list[str] | None:
    """The keys of the R learners' models, which R must keep with a result that has any."""
    models = getattr(value, "models", {"": value}).values()
    if all(getattr(model, "is_storable", True) for model in models):
        return None
    from validomics.from_r.learners import keys_in_use

    gc.collect()
    return keys_in_use()


def _interval(result: Estimate) -> dict[str, Any]:
    """The twin gives the interval at other levels. It leaves out the long `influence`."""
    low, high = result.confidence_interval()
    without = {"influence": None} if hasattr(result, "influence") else {}
    stored = bytes(wire.encode(Writer().record(result, **without)))
    return {"ci_low": low, "ci_high": high, ".label": result.label, ".stored": stored}
