"""SimpleAffy's quality measures and MAQC-II's four gates, the same above either MAS5 engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from validomics.arrays.layout import chip_key
from validomics.base.inputs import Floats, listing

# MAQC-II's gate on the scale factor presumes SimpleAffy's target, whatever the signals' own is.
QC_TARGET = 100

LABELS = {
    "percent_present": "percent present",
    "scale_factor": "scale factor",
    "actin_3_5": "β-actin 3′/5′",
    "gapdh_3_5": "GAPDH 3′/5′",
}


@dataclass(frozen=True)
class Gates:
    """What an array must meet to pass; the defaults are MAQC-II's. None turns a gate off.

    Attributes:
        percent_present: More than this percentage of probe sets is called present.
        scale_factor: The factor that brings the trimmed mean signal to 100 is below this.
        actin_3_5: The ratio, not logged, of β-actin's 3′ signal to its 5′ signal is below this.
        gapdh_3_5: The same for GAPDH.
    """

    percent_present: float | None = 30.0
    scale_factor: float | None = 3.0
    actin_3_5: float | None = 3.0
    gapdh_3_5: float | None = 1.3

    def __post_init__(self) -> None:
        for name, limit in self.limits().items():
            if not (isinstance(limit, Real) and limit >= 0):
                raise ValueError(f"the gate {name} must be a number, 0 or more; got {limit!r}")

    def limits(self) -> dict[str, float]:
        """The gates that are on."""
        return {name: limit for name, limit in asdict(self).items() if limit is not None}


@dataclass(frozen=True)
class Controls:
    """A chip's control probe sets. Any left as None keeps the chip's own, if it is known.

    Attributes:
        actin: β-actin's 3′, middle and 5′ probe sets; or the 3′ and 5′ ones; or the stem to which
            `_3_at`, `_M_at` and `_5_at` are added.
        gapdh: The same for GAPDH.
        spike_ins: The hybridisation controls, BioB first.
    """

    actin: str | Sequence[str] | None = None
    gapdh: str | Sequence[str] | None = None
    spike_ins: str | Sequence[str] | None = None

    def probe_sets(self) -> dict[str, str]:
        """The probe set in each role: `actin_3`, `actin_m`, `actin_5`, …, `spike_in_1`, …."""
        roles = {f"spike_in_{i}": name for i, name in enumerate(_as_list(self.spike_ins), 1)}
        for gene in ("actin", "gapdh"):
            names = _as_list(getattr(self, gene))
            if len(names) == 1:
                names = [f"{names[0]}_{end}_at" for end in "3M5"]
            if len(names) > 3:
                raise ValueError(f"{gene} takes at most three probe sets; got {listing(names)}")
            ends = "35" if len(names) == 2 else "3m5"
            roles |= {f"{gene}_{end}": name for end, name in zip(ends, names, strict=False)}
        return roles


def _as_list(names: str | Sequence[str] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


HUMAN_CONTROLS = Controls("AFFX-HSAC07/X00351", "AFFX-HUMGAPDH/M33197")
_MOUSE_CONTROLS = Controls("AFFX-b-ActinMur/M12481", "AFFX-GapdhMur/M32599")
OLDER_SPIKE_INS = tuple(f"AFFX-{name}-3_at" for name in ("BioB", "BioC", "BioDn", "CreX"))
_NEWER_SPIKE_INS = tuple(f"AFFX-r2-{n}-3_at" for n in ("Ec-bioB", "Ec-bioC", "Ec-bioD", "P1-cre"))
_OLDER_CHIPS = dict.fromkeys(("hgu95av2", "hgfocus"), HUMAN_CONTROLS)
_NEWER_CHIPS = dict.fromkeys(("hgu133a", "hgu133a2", "hgu133b", "hgu133plus2"), HUMAN_CONTROLS)
_NEWER_CHIPS["mouse4302"] = _MOUSE_CONTROLS
# simpleaffy's chips of 11 probe pairs a set. HG-Focus has 11 too, but keeps the older thresholds.
_ELEVEN_PAIRS = {*_NEWER_CHIPS, "hgu133atag", "mouse430a2", "mouse430b2", "moe430a", "moe430b"}
_ELEVEN_PAIRS |= {"rat2302", "rae230a", "rae230b", "ath1121501", "celegans", "poplar", "porcine"}
_ELEVEN_PAIRS |= {"rhesus", "soybean", "vitisvinifera", "yeast2", "zebrafish"}


def chip_alpha(chip: str) -> tuple[float, float]:
    """The p-values below which a probe set is called present, and marginal."""
    return (0.05, 0.065) if chip_key(chip) in _ELEVEN_PAIRS else (0.04, 0.06)


def chip_controls(chip: str, probe_sets: pd.Index, stated: Controls) -> dict[str, str]:
    """Control probe sets by role: those stated, then the chip's usual ones that it really has."""

    def absent(controls: Controls) -> list[str]:
        return [name for name in controls.probe_sets().values() if name not in probe_sets]

    if strays := absent(stated):
        raise ValueError(f"the layout of {chip} has no control probe sets {listing(strays)}")
    usual = (_OLDER_CHIPS | _NEWER_CHIPS).get(chip_key(chip))
    if usual is None:
        # A chip that carries both species' controls could hold either's RNA.
        species = [
            controls for controls in (HUMAN_CONTROLS, _MOUSE_CONTROLS) if not absent(controls)
        ]
        usual = species[0] if len(species) == 1 else Controls()
    older = chip_key(chip) in _OLDER_CHIPS or _NEWER_SPIKE_INS[0] not in probe_sets
    usual = replace(usual, spike_ins=OLDER_SPIKE_INS if older else _NEWER_SPIKE_INS)
    chosen = replace(usual, **{k: v for k, v in asdict(stated).items() if v is not None})
    return {role: name for role, name in chosen.probe_sets().items() if name in probe_sets}


def trimmed_mean(signal: Floats) -> float:
    """The mean without the highest and the lowest 2%, which scaling brings to its target."""
    cut = int(0.02 * len(signal))
    return float(np.sort(signal)[cut : len(signal) - cut].mean())


def measure(
    signal: pd.DataFrame,
    target: float,
    calls: pd.DataFrame,
    summary: pd.DataFrame,
    controls: dict[str, str],
) -> pd.DataFrame:
    """One row of measures an array, from signals scaled to `target` and `summarize`'s rows."""
    roles = pd.DataFrame({role: signal[name] for role, name in controls.items()}, signal.index)
    table = summary[["percent_present", "scale_factor"]].copy()
    for end in "5m":
        for gene in ("actin", "gapdh"):
            ends = roles.reindex(columns=[f"{gene}_3", f"{gene}_{end}"])
            table[f"{gene}_3_{end}"] = ends.iloc[:, 0] / ends.iloc[:, 1]
    table = table.join(summary.drop(columns=table.columns[:2]))
    for role, name in controls.items():
        if role.startswith("spike_in"):
            table[f"log2_{name}"] = np.log2(roles[role] * QC_TARGET / target)
    table["biob_call"] = calls[controls["spike_in_1"]] if "spike_in_1" in controls else None
    return table


def summarize(unscaled: Floats, present: np.ndarray, background: Floats) -> dict[str, float]:
    """The measures that need a whole array, taken while it streams past."""
    return {
        "percent_present": 100 * np.count_nonzero(present) / len(present),
        "scale_factor": QC_TARGET / trimmed_mean(unscaled),
        "background_mean": float(background.mean()),
        "background_min": float(background.min()),
        "background_max": float(background.max()),
    }


def misses(measures: pd.DataFrame, gates: Gates) -> pd.DataFrame:
    """Arrays × gates, true where an array misses one. A measure that is NaN misses nothing."""
    missed = {
        name: measures[name] <= limit if name == "percent_present" else measures[name] >= limit
        for name, limit in gates.limits().items()
    }
    return pd.DataFrame(missed, index=measures.index, dtype=bool)


def judge(measures: pd.DataFrame, gates: Gates) -> pd.DataFrame:
    """Put `passed` and `reason` before the measures."""
    missed, limits = misses(measures, gates), gates.limits()
    reasons = [
        "; ".join(
            f"{LABELS[name]} is {measures.at[array, name]:.4g}, not "
            f"{'above' if name == 'percent_present' else 'below'} {limit:g}"
            for name, limit in limits.items()
            if missed.at[array, name]
        )
        for array in measures.index
    ]
    return pd.DataFrame({"passed": ~missed.any(axis=1), "reason": reasons}).join(measures)


def unjudged(measures: pd.DataFrame, gates: Gates) -> list[str]:
    """The gates that could not be applied, for want of control probe sets."""
    return [LABELS[name] for name in gates.limits() if measures[name].isna().all()]
