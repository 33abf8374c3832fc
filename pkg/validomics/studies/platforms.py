"""From cohorts of any platform to a dataset, and from its final fit to a frozen model's genes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from validomics.base.inputs import Codes, listing
from validomics.data.adjustment import refuse_adjusted_for_outcome
from validomics.data.cohort import Cohort
from validomics.data.dataset import Dataset, make_dataset
from validomics.models.screening import Sentinels
from validomics.preparation.imputation import Medians
from validomics.preparation.level import Level
from validomics.preparation.likeness import Profile
from validomics.preparation.matrix import describe
from validomics.preparation.steps import FittedStep
from validomics.preparation.treatment import Treatment
from validomics.resampling.scheme import Trial
from validomics.studies.signals import is_batch_column


def assemble(
    cohorts: Sequence[Cohort], scale: str, harmonize: str | None, log2: bool, annotation: Any
) -> Dataset:
    """`make_dataset`, with the features mapped to genes first, and batches looked into after."""
    treatment, gene_map = Treatment(scale, harmonize), None
    if "expression" not in cohorts[0].parts:
        if treatment != Treatment() or annotation is not None:
            raise ValueError(
                "scale, harmonize and annotation are for `expression`, which is absent"
            )
    elif annotation is not None:
        from validomics.pathways.gene_map import to_genes

        given = {f"the {cohort.name} cohort": cohort.parts["expression"] for cohort in cohorts}
        tables, gene_map, notes = to_genes(given, annotation, scale)
        pairs = zip(cohorts, tables, strict=True)
        cohorts = [replace(c, parts=c.parts | {"expression": table}) for c, table in pairs]
    data = make_dataset(cohorts, log2=log2, treatment=treatment)
    if len(data.features):
        genes, linear = data.genes[:, : len(data.training.rows)], data.treatment.scale != "log"
        refuse_adjusted_for_outcome(genes, data.training.outcome, _known_batches(data), linear)
    if gene_map is None:
        return data
    return replace(data, gene_map=gene_map, methods=(*notes, *data.methods))


def _known_batches(data: Dataset) -> Iterator[Codes]:
    yield from (codes for codes in (data.batches, data.sites) if codes is not None)
    for name, column in () if data.clinical is None else data.clinical.items():
        if is_batch_column(name):
            yield pd.factorize(column)[0][: len(data.training.rows)]


class GeneSide:
    """What the final fit's steps made of the genes, for its frozen models and for the answer."""

    def __init__(self, data: Dataset, final: Trial) -> None:
        self.data, self.values = data, final.training.values[: len(data.features)]
        # A frozen model fills gaps last, once it has judged the sample.
        self.steps = tuple(step for step in final.steps if not isinstance(step, Medians))
        self.whole = any(step.needs_all_features for step in self.steps)
        self.training = self.values[:, : len(data.training.rows)]
        ranks = data.treatment.harmonize == "ranks"
        self.profile = Profile.learn(self.training, ranks) if len(data.features) else None

    def fields(self, columns: Codes) -> dict[str, Any]:
        """Those of a `FrozenModel` whose predictor reads these genes."""
        data, every = self.data, self.data.preparation
        if every is None or not len(columns):
            return {"preparation": None}
        own, sentinels = every.subset(columns), self._sentinels
        names = every.names if self.whole else own.names
        if sentinels and sentinels.preparation:
            names = names.append(sentinels.preparation.names)
        return {
            "preparation": every if self.whole else own,
            "steps": self.steps if self.whole else self._steps_of(columns),
            "used": columns if self.whole else None,
            "treatment": data.treatment,
            "ranges": describe(own, self.training[columns].T) if self.steps else None,
            "sentinels": sentinels,
            "level": Level.learn(self.training[columns]),
            "gene_map": None if data.gene_map is None else data.gene_map[data.gene_map.isin(names)],
        }

    def _steps_of(self, columns: Codes) -> tuple[FittedStep, ...]:
        return tuple(step.subset(columns) for step in self.steps)

    @cached_property
    def _sentinels(self) -> Sentinels | None:
        if self.profile is None or self.data.preparation is None:
            return None
        if self.whole:
            return Sentinels(self.profile)
        at = self.profile.positions
        return Sentinels(self.profile, self.data.preparation.subset(at), self._steps_of(at))

    def caveats(self) -> list[str]:
        """What was done, and each validation cohort that is unlike the training cohort."""
        sentences, profile = list(self.data.methods), self.profile
        if profile is None:
            return sentences
        if apart := self._cohorts_apart(profile):
            sentences.append(
                f"The training cohorts differ in scale or level ({listing(apart, 4)} from the "
                "others); set harmonize to 'standardize' or 'combat'."
            )
        for cohort in self.data.cohorts[1:]:
            values = self.values[np.ix_(profile.positions, cohort.rows)]
            whose = "validation cohort" if cohort.name == "validation" else f"cohort {cohort.name}"
            if shift := profile.shift(values):
                sentences.append(
                    f"The {whose} differs from the training cohort in scale or level ({shift}); "
                    "set harmonize to 'standardize' or 'combat'."
                )
            elif (odd := profile.judge(values) != "").any():
                sentences.append(
                    f"In the {whose}, samples unlike the training samples were scored too: "
                    f"{odd.sum():,} ({listing(cohort.ids[odd], 3)})."
                )
        return sentences

    def _cohorts_apart(self, profile: Profile) -> list[str]:
        """The training cohorts that `predict` would refuse, had the model not seen them."""
        sites, labels = self.data.sites, self.data.site_labels
        if sites is None or labels is None or self.data.treatment.harmonize:
            return []
        values, apart = self.training[profile.positions], []
        for site, label in enumerate(labels):
            others = Profile.learn(values[:, sites != site])
            if others and others.shift(values[np.ix_(others.positions, sites == site)]):
                apart.append(str(label))
        return apart
