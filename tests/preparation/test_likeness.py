import numpy as np
import pytest

from validomics.models.screening import Screen, Sentinels
from validomics.preparation.level import Level
from validomics.preparation.likeness import Profile
from validomics.preparation.linear import Sequencing
from validomics.preparation.matrix import describe, prepare
from validomics.preparation.steps import Origins
from validomics.preparation.treatment import Treatment


def judge(training, new, signature, profile=True):
    """Each sample's reason, and the cohort's. Without a profile, as on a panel."""
    every, learnt = prepare(np.nan_to_num(training).T)[0], Profile.learn(training)
    own = describe(every.subset(signature), training[signature].T)
    sentinels = Sentinels(learnt, every.subset(learnt.positions)) if profile else None
    unknown = np.full((len(signature), 1), np.nan)
    level = Level.learn(np.nan_to_num(training[signature]))
    screen = Screen(own, Treatment("log"), (), None, own, sentinels, level, unknown)
    return screen.judge(screen.prepare(new.T, None, []))


@pytest.mark.parametrize("profile", [True, False])
def test_at_most_one_honest_sample_in_a_hundred_is_withheld(real, profile):
    random, withheld = np.random.default_rng(0), []
    names = "maqc metabric breast_er3 bladder_stage ovarian_os3 hapmap_counts cervical_counts"
    for name in names.split():
        X, samples = real(name)
        for _, cohort in X.groupby(samples.get("cohort", np.zeros(len(X)))):
            values = cohort.to_numpy().T[:, random.permutation(len(cohort))]
            trained = np.arange(len(cohort)) < 0.6 * len(cohort)
            if name.endswith("counts"):
                origins = Origins(np.zeros(len(cohort), np.intp))
                values = Sequencing().fit_apply(values, trained.astype(np.int32), origins)[1]
            for size in (2, 10, 40):
                genes = random.choice(np.flatnonzero(np.nanstd(values, axis=1)), size, False)
                reasons, shift = judge(values[:, trained], values[:, ~trained], genes, profile)
                withheld.append((reasons != "") | bool(shift))
    assert np.concatenate(withheld).mean() <= 0.01


def test_a_rare_kind_of_training_patient_is_not_a_stranger():
    values = np.random.default_rng(0).normal(size=(60, 200)) + 5 * (np.arange(200) % 10 == 0)
    assert not judge(values[:, :100], values[:, 100:], np.arange(5))[0].any()


def test_each_fault_gets_its_reason():
    random = np.random.default_rng(0)
    values = random.normal(8, 2, (200, 1)) + random.normal(0, 0.7, (200, 66))
    training, new = values[:, :60], values[:, 60:]
    new[:, 1] -= 2
    new[:, 2] = 0
    new[:3, 3] = np.nan
    new[:, 4] = random.permutation(new[:, 4])
    new[0, 5] = 9999
    reasons, shift = judge(training, new, np.arange(5))
    words = [
        "SD too low",
        "all its values",
        "lacks 3 of the signature's 5",
        "unlike",
        "far outside",
    ]
    assert (reasons[0], shift) == ("", "")
    for word, reason in zip(words, reasons[1:], strict=True):
        assert word in reason
