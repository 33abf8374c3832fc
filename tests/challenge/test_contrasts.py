import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import validomics as vo
from validomics._core.contrasts import widest_gaps
from validomics.challenge.contrasts import adjust_over_pairs

QUICK = {"subsamples": 0, "permutations": 0, "communities": 0}


@pytest.mark.kernel
@pytest.mark.parametrize(("models", "draws"), [(1, 3), (2, 64), (9, 65), (30, 200)])
def test_widest_gaps_equal_every_pair(models, draws):
    rng = np.random.default_rng(models)
    errors, scales = rng.normal(size=(models, draws)), rng.random((models, models), np.float32)
    expected = (abs(errors[:, None] - errors) * np.tril(scales, -1)[..., None]).max(axis=(0, 1))
    assert_allclose(widest_gaps(errors, scales), expected, rtol=1e-4)


@pytest.mark.parametrize("copies", [1, 3])
def test_independent_models_get_tukeys_test_however_often_they_are_entered(copies):
    z = np.tile(np.linspace(0.5, 4, 10), copies)
    influence = np.tile(np.eye(10) - np.eye(10)[0], (copies, 1))
    ours = adjust_over_pairs(2 * stats.norm.sf(z), influence, np.random.default_rng(0))
    tukey = stats.studentized_range.sf(z * np.sqrt(2), 10, np.inf)
    assert (abs(ours - tukey) < 3.5 * np.sqrt(tukey * (1 - tukey) / 2000) + 0.001).all()


def test_noise_is_seldom_told_apart_and_never_on_one_event():
    rng = np.random.default_rng(0)

    def declares(patients, events, entrants):
        time, risks = np.arange(patients), rng.normal(size=(patients, entrants))
        board = vo.leaderboard(time, time < events, risks, **QUICK)
        return not board.table["may_be_best"].all() or "beyond chance" in board.summary()

    assert np.mean([declares(200, 120, 20) for _ in range(200)]) < 0.08
    assert not any(declares(patients, 1, 5) for patients in range(2, 60))


def test_the_models_that_may_be_best_are_named_in_any_order():
    rng = np.random.default_rng(1)
    hazard, noise = rng.normal(size=300), rng.normal(size=(3, 300))
    outcome = rng.exponential(np.exp(-hazard)), np.ones(300)
    risks = {"noise": noise[0], "a": hazard + noise[1] / 2, "b": hazard + noise[2] / 2}
    board = vo.leaderboard(*outcome, risks, **QUICK)
    assert board.table["may_be_best"].to_dict() == {"a": True, "b": True, "noise": False}
    assert "The best may be any of {!r}, {!r}.".format(*board.table.index) in board.summary()
    assert vo.leaderboard(*outcome, dict(reversed(risks.items())), **QUICK).table.equals(
        board.table
    )
    alone = vo.concordance(*outcome, risks["a"]).confidence_interval(0.8)
    assert tuple(board.confidence_intervals(0.8).loc["a"]) == alone
