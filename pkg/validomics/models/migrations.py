"""Make a record from its stored fields, bringing those of an earlier format up to date."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from validomics.models.records import FORMAT_VERSION, record_class

Fields = dict[str, Any]
Migration = Callable[[Fields], Any]

# By the format version and the name that a record was stored under: what makes today's object
# from its fields. The records inside it have been brought up to date already.
MIGRATIONS: dict[tuple[int, str], Migration] = {
    (1, "Leaderboard"): lambda fields: record_class("Leaderboard").from_first_format(fields),
}


def build(version: int, name: str, fields: Fields) -> Any:
    if version > FORMAT_VERSION:
        raise ValueError(f"it has format version {version}; upgrade validomics to open it")
    if (version, name) in MIGRATIONS:
        return MIGRATIONS[version, name](fields)
    return record_class(name)(**fields)
