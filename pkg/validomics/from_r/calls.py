"""One call from R: a request in, and a value, warnings or an error out. Nothing is raised."""

from __future__ import annotations

import re
import warnings
from typing import Any

import numpy as np

import validomics
from validomics.bioc import wire
from validomics.from_r import adapters, loans, nodes
from validomics.from_r.results import Presenter

VALUE, ERROR, INTERRUPT = range(3)

# Messages are written for Python, where samples are in rows and counting starts at 0.
_IN_R_TERMS: list[tuple[str, Any]] = [
    (r"\b(at position|in row) (\d+)", lambda found: f"{found[1]} {int(found[2]) + 1}"),
    (r"\bmissing \(NaN\)", "missing (NA)"),
    (
        r"Samples go in rows and are matched by index; pass an array to match by position",
        "Samples are matched by name, and expression has them in columns; remove the names to "
        "match by position",
    ),
    (r"(at sample [^,]*), column ", r"\1, for "),
    (r"\b(\w+)=(True|False)\b", lambda found: f"{found[1]} = {found[2].upper()}"),
    (r"\bmust be a duration\b", "must be a difftime"),
    (r"\b(in|as|be) a dict\b", r"\1 a named list"),
]


def exchange(request: Any) -> bytearray:
    """Reply with the status and the loans still out, the value or message, and each warning."""
    loans.recall()
    with warnings.catch_warnings(record=True) as caught:
        try:
            status, value = VALUE, _run(*wire.decode(request))
        except (Exception, KeyboardInterrupt) as error:
            status, value = (INTERRUPT, None) if _interrupted(error) else (ERROR, _describe(error))
    messages = dict.fromkeys(_in_r_terms(str(warning.message)) for warning in caught)
    return wire.encode([np.array([status, loans.outstanding()], float), value, *messages])


def _run(names: bytes, *values: Any) -> Any:
    name, *parameters = names.decode().split(" ")
    function = getattr(adapters, name, None) or getattr(validomics, name)
    result = function(**dict(zip(parameters, map(nodes.read, values), strict=True)))
    return result if isinstance(result, adapters.Written) else Presenter().write(result)


def _interrupted(error: BaseException | None) -> bool:
    """An interrupt can break a lock of the thread pool, and then arrives as that error's cause."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _describe(error: BaseException) -> str:
    if isinstance(error, ValueError | OSError | ImportError | MemoryError):
        return _in_r_terms(str(error))
    if absent := re.search(r"missing \d required .*arguments?: '(\w+)'", str(error)):
        return f"{absent[1]} is NULL, as a misspelt column would be"
    if unknown := re.search(r"unexpected keyword argument '(.*?)'", str(error)):
        return f"unused argument {unknown[1]}"
    return f"an argument has the wrong form, or validomics has a fault: {error}"


def _in_r_terms(message: str) -> str:
    for pattern, replacement in _IN_R_TERMS:
        message = re.sub(pattern, replacement, message)
    return message
