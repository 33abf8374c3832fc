"""Users' values, quoted in messages."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np


def listing(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few values for a message."""
    items = list(values)
    shown = ", ".join(repr(v.item() if isinstance(v, np.generic) else v) for v in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves AUC as it is."""
    return text[:1].upper() + text[1:]


def with_article(label: str, first: bool = False) -> str:
    """`an AUC`, or `a C`; with a capital if it is `first` in a sentence."""
    article = "an" if label[0] in "AEIORaeio" else "a"
    return f"{article.capitalize() if first else article} {label}"
