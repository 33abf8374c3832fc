"""Make a record from its stored fields, bringing those of an earlier format up to date."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import Any

from validomics.models.records import FORMAT_VERSION, record_class

Fields = dict[str, Any]

# By the format version and the name that a record was stored under: the function that makes
# today's object from its fields. The records inside it have been brought up to date already.
MIGRATIONS: dict[tuple[int, str], str] = {
    (1, "BatchCheck"): "studies.first_format:batch_check",
    (1, "Evidence"): "studies.first_format:evidence",
    (1, "FrozenModel"): "studies.first_format:frozen_model",
    (1, "Leaderboard"): "challenge.result:Leaderboard.from_first_format",
    (1, "Prognosis"): "studies.first_format:prognosis",
    (1, "Study"): "studies.first_format:study",
}


def build(version: int, name: str, fields: Fields) -> Any:
    if version > FORMAT_VERSION:
        raise ValueError(f"it has format version {version}; upgrade validomics to open it")
    if (version, name) in MIGRATIONS:
        return resolve_name(f"validomics.{MIGRATIONS[version, name]}")(fields)
    return record_class(name)(**fields)
