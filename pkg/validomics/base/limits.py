"""The largest jobs and files that are taken on, and the refusal of what memory cannot hold."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

MAX_SAMPLES = 100_000
MAX_FEATURES = 5_000_000
MAX_LINE_BYTES = 128_000_000  # a row of the most features, each to full precision
MAX_EXPANSION = 300  # times a compressed file's size; expression data expand 2 to 10 times
ANY_EXPANSION_BYTES = 64_000_000  # up to here, the ratio does not matter
MAX_MANIFEST_BYTES = 256_000_000  # the names and settings in a stored study or model
MAX_SUBMISSION_BYTES = 32_000_000  # one model's risks for the most samples take 4 MB as CSV
SPARE_CELLS = 1_000_000  # a sheet may span these, and one more for each byte of its workbook

_ALWAYS_FITS = 64 << 20
_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


class LimitError(ValueError):
    """A job is past the stated limits, or cannot fit in memory."""


def check_size(samples: int, features: int, what: str = "the matrix") -> None:
    """Refuse more than `MAX_SAMPLES` samples or `MAX_FEATURES` features."""
    if samples > MAX_SAMPLES or features > MAX_FEATURES:
        raise LimitError(
            f"{what} has {samples:,} samples and {features:,} features "
            f"({_amount(8 * samples * features)} as numbers); the limits are {MAX_SAMPLES:,} "
            f"samples and {MAX_FEATURES:,} features. Check that the two are not swapped"
        )


def check_expansion(unpacked: int, packed: int, name: str) -> None:
    """Refuse a compressed file that grows as no real data do."""
    if unpacked > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise LimitError(
            f"{name} expands past the limit for a compressed file, which is {MAX_EXPANSION} times "
            f"its size or {_amount(ANY_EXPANSION_BYTES)}; if it is sound, store it uncompressed"
        )


def check_line(length: int, name: str) -> None:
    if length > MAX_LINE_BYTES:
        raise LimitError(
            f"{name} has a line longer than the limit of {_amount(MAX_LINE_BYTES)}; is it a table?"
        )


def check_bytes(size: int, most: int, what: str) -> None:
    if size > most:
        raise LimitError(f"{what} takes {_amount(size)}, but the limit is {_amount(most)}")


def require_memory(needed: float, what: str, advice: str = "use fewer features") -> None:
    """Refuse a job that needs `needed` bytes more than this process holds, if they are not free."""
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise LimitError(
            f"{what} needs about {_amount(needed)} of memory, but {_amount(available)} is "
            f"available; {advice}, or run it where there is more memory"
        )


def available_memory() -> int:
    """Bytes that this process can still take, within its container's or batch job's limit."""
    import psutil

    return max(min([psutil.virtual_memory().available, *_room_in_groups()]), 0)


def _room_in_groups() -> Iterator[int]:
    """What each enclosing Linux control group has left, in either version of that interface."""
    if not _MEMBERSHIP.exists():
        return
    for line in _MEMBERSHIP.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, limit, usage, prefix = _GROUPS, "memory.max", "memory.current", ""
        elif "memory" in controllers.split(","):
            root, prefix = _GROUPS / "memory", "total_"
            limit, usage = "memory.limit_in_bytes", "memory.usage_in_bytes"
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (root / level for level in (own, *own.parents)):
            try:
                room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            except (OSError, ValueError):  # no such level here, or its limit is "max"
                continue
            # Cached files count as use, but give way to a program that needs the room.
            yield room + sum(int(stat.get(f"{prefix}{k}_file", 0)) for k in ("active", "inactive"))


def _amount(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
