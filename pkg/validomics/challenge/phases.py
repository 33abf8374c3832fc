"""A challenge's course: its test sets in order, its teams' finalists and its best score by date."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Floats, listing, place
from validomics.base.names import loose
from validomics.data.labels import Flags, label_key
from validomics.files import parse_dates

TRAINING_NAMES = {"train", "training"}
LIVE_NAMES = {"live", "public"}
HIDDEN_NAMES = {"hidden", "private"}
# Only names that leave no doubt: "test" and "validation" come in either order.
_STAGES = dict.fromkeys(LIVE_NAMES, 0) | dict.fromkeys(HIDDEN_NAMES, 1) | {"new": 2}
KNOWN_SET_NAMES = TRAINING_NAMES | set(_STAGES)


def phase_members(labels: pd.Series, phases: Sequence[Any] | None) -> dict[str, Flags]:
    """The patients of each test set, earliest set first.

    The order is never taken from the file's: a wrong guess would publish the hidden set's scores.
    """
    codes, distinct = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError(f"the test set is missing at {place(labels, int(codes.argmin()))}")
    keys = [label_key(label) for label in distinct]
    if phases is None:
        phases = _certain_order(labels, dict(zip(keys, distinct, strict=True)))
    names = [phases] if isinstance(phases, str) else list(phases)
    wanted = [label_key(name) for name in names]
    if not wanted or len(set(wanted)) < len(wanted) or not set(wanted) <= set(keys):
        raise ValueError(
            f"the phases must be distinct test sets among {listing(distinct)}; got {listing(names)}"
        )
    return {str(distinct[keys.index(key)]): (np.array(keys) == key)[codes] for key in wanted}


def _certain_order(labels: pd.Series, names: dict[str, Any]) -> list[Any]:
    tested = [key for key in names if key not in TRAINING_NAMES]
    if isinstance(labels.dtype, pd.CategoricalDtype) and labels.cat.ordered:
        return [name for name in labels.cat.categories if label_key(name) in tested]
    if len(tested) == 1:
        return tested
    if set(tested) <= set(_STAGES) and len({_STAGES[key] for key in tested}) == len(tested):
        return sorted(tested, key=_STAGES.__getitem__)
    raise ValueError(
        f"the order of the test sets {listing(names.values())} is not certain: list those to "
        "score, earliest first, with `phases`"
    )


def checked_manifest(manifest: pd.DataFrame, models: pd.Index) -> pd.DataFrame:
    """The `team`, `date` and `selected` columns that the manifest has, in the order of `models`."""
    if "model" in manifest:
        manifest = manifest.set_index("model")
    known = [name for name in ("team", "date", "selected") if name in manifest]
    if not {"team", "date"} & set(known):
        raise ValueError(f"the manifest needs a team or date column; it has {listing(manifest)}")
    if manifest.index.has_duplicates:
        repeated = manifest.index[manifest.index.duplicated()].unique()
        raise ValueError(f"the manifest repeats the models {listing(repeated)}")
    if len(absent := models.difference(manifest.index)):
        raise ValueError(f"the manifest lacks the models {listing(absent)}")
    manifest = manifest.loc[models, known]
    for name in ("team", "date"):
        if name in known and (gaps := manifest[name].isna()).any():
            raise ValueError(f"the manifest gives no {name} for {listing(models[gaps])}")
    if "date" in known and manifest["date"].dtype.kind != "M":
        manifest["date"] = parse_dates(manifest["date"].astype(str))
    if "selected" in known and manifest["selected"].dtype.kind != "b":
        raise ValueError("the manifest's `selected` column must be true or false for every model")
    return manifest


def finalists(manifest: pd.DataFrame, earlier_scores: Floats | None, limit: int) -> Flags:
    """Each team's own selection if it made one, else its best on the earlier test set.

    Without an earlier set they are its latest: choosing on the scored set would undo the limit.
    """
    manifest = manifest.reset_index(drop=True)
    teams = manifest["team"].map(lambda team: loose(unicodedata.normalize("NFKC", str(team))))
    if earlier_scores is not None:
        queue = manifest.iloc[np.argsort(-earlier_scores, kind="stable")]
    else:
        queue = manifest.sort_values("date", kind="stable") if "date" in manifest else manifest
        queue = queue.iloc[::-1]
    if "selected" in manifest:
        chose = manifest["selected"].groupby(teams).transform("any")
        queue = queue[(manifest["selected"] | ~chose)[queue.index]]
    return manifest.index.isin(queue.groupby(teams[queue.index]).head(limit).index)


def history(manifest: pd.DataFrame, scores: pd.Series) -> pd.DataFrame:
    """The submissions by date, with the best score so far and the model that holds it."""
    table = manifest.drop(columns="selected", errors="ignore").assign(concordance=scores)
    table = table.sort_values("date", kind="stable")
    best = table["concordance"].cummax()
    record = (best.diff() != 0).to_numpy()
    return table.assign(best_so_far=best, leader=table.index[record][record.cumsum() - 1])
