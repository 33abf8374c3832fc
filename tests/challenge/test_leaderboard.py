import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import validomics as vo
from validomics.challenge import ranking
from validomics.challenge.community import mean_rank


def score(patients, risk, **options):
    risk = risk.loc[patients.index]
    return vo.concordance(patients.time, patients.event, risk, **options).estimate


@pytest.mark.parametrize("options", [{}, {"method": "uno", "horizon": 30}, {"method": "dream"}])
def test_table_equals_one_model_at_a_time(patients, risks, options):
    outcome = patients.time, patients.event
    table = vo.leaderboard(*outcome, risks[::-1], **options).table
    assert table["concordance"].is_monotonic_decreasing and list(table["rank"]) == [*range(1, 9)]
    for model, row in table.astype(float).iterrows():
        fit = vo.concordance(*outcome, risks[model], **options)
        expected = [fit.estimate, fit.se, *fit.confidence_interval()]
        assert_allclose(row[["concordance", "se", "ci_low", "ci_high"]], expected, atol=1e-13)
        if row["rank"] > 1:
            gap = vo.compare_concordance(*outcome, risks[model], risks[table.index[0]], **options)
            expected = [gap.estimate, gap.se, gap.pvalue]
            assert_allclose(row[["difference", "difference_se", "pvalue"]], expected, rtol=1e-9)
    assert (table["adjusted_pvalue"] >= table["pvalue"])[1:].all()


@pytest.mark.parametrize("method", ["harrell", "uno", "dream"])
def test_subsample_ranks_equal_a_loop(patients, risks, method):
    board = vo.leaderboard(
        patients.time, patients.event, risks, method=method, subsamples=12, wilcoxon=True, seed=3
    )
    drawn = ranking.draw_subsamples(180, 12, np.random.default_rng(3).spawn(1)[0])
    assert set(drawn.sum(axis=1)) == {144} and len(np.unique(drawn, axis=0)) == 12
    scores = [[score(patients[k], risks[m], method=method) for m in risks] for k in drawn]
    ranks = pd.DataFrame(scores, columns=risks.columns).rank(axis=1, ascending=False, method="min")
    assert_array_equal(board.subsample_ranks, ranks)
    assert_array_equal(board.table["share_first"][risks.columns], (ranks == 1).mean())
    first, last = board.table.index[[0, -1]]
    test = stats.mannwhitneyu(ranks[first], ranks[last])
    assert board.table.at[last, "wilcoxon_pvalue"] == pytest.approx(test.pvalue)


def test_null_has_the_spread_of_kendalls_tau():
    n = 150
    time = np.arange(n)
    board = vo.leaderboard(time, np.ones(n), {"best": -time, "worst": time}, permutations=4000)
    sd = np.sqrt(2 * (2 * n + 5) / (9 * n * (n - 1))) / 2
    assert abs(board.null_scores.mean() - 0.5) < 3 * sd / np.sqrt(4000)
    assert board.null_scores.std() == pytest.approx(sd, rel=0.04)
    assert list(board.table["null_pvalue"]) == [1 / 4001, 1]


def test_communities_are_mean_ranks(patients, risks):
    board = vo.leaderboard(patients.time, patients.event, risks)
    ranks = risks.rank()
    assert_allclose(mean_rank(risks), ranks.mean(axis=1))
    expected = [score(patients, ranks[board.table.index[:n]].sum(axis=1)) for n in range(1, 9)]
    assert_array_equal(board.top_communities["community"], expected)
    assert board.crowd.estimate == expected[-1]
    assert board.crowd_minus_leader.estimate == expected[-1] - expected[0]
    assert board.random_communities["size"].tolist() == [5] * 100
    assert board.random_communities["community"].nunique() > 20
    five = vo.leaderboard(patients.time, patients.event, risks.iloc[:, :5])
    assert set(five.random_communities["community"]) == {five.crowd.estimate}


def test_the_last_set_is_ranked_and_the_earlier_orders_the_community(patients, risks):
    risks.loc[patients.set == "train"] = np.nan
    risks.loc[patients.set == "live", "m0"] *= -1
    board = vo.leaderboard(patients.time, patients.event, risks, test_sets=patients.set)
    live, hidden = (
        risks.apply(lambda risk, name=name: score(patients[patients.set == name], risk))
        for name in ("live", "hidden")
    )
    assert_array_equal(board.set_scores, np.column_stack([live, hidden]))
    assert board.patients == 60 and board.table["concordance"].to_dict() == hidden.to_dict()
    assert board.consistency.at["live", "hidden"] == pytest.approx(stats.pearsonr(live, hidden)[0])
    assert list(board.top_communities["model"]) == list(live.sort_values(ascending=False).index)


def test_an_unclear_order_of_sets_is_not_guessed(patients, risks):
    sets = patients.set.map({"hidden": "validation", "live": "test", "train": "train"})
    with pytest.raises(ValueError, match=r"order of the test sets .* is not certain"):
        vo.leaderboard(patients.time, patients.event, risks, test_sets=sets)
    board = vo.leaderboard(
        patients.time, patients.event, risks, test_sets=sets, phases=["test", "validation"]
    )
    assert list(board.set_scores) == ["test", "validation"]


def test_a_teams_finalists_are_never_chosen_on_the_scored_set(patients, risks, manifest):
    risks.loc[patients.set == "live", ["m0", "m1"]] *= -1

    def left_out(**options):
        return vo.leaderboard(patients.time, patients.event, risks, **options).over_limit

    assert left_out(manifest=manifest, test_sets=patients.set) == ["m0", "m1"]
    assert left_out(manifest=manifest) == ["m5", "m6"]
    selection = manifest.assign(selected=manifest.index.isin(["m0", "m6"]))
    assert left_out(manifest=selection, test_sets=patients.set) == ["m1", "m2", "m3", "m4", "m5"]


def test_history_follows_the_first_set(patients, risks, manifest):
    board = vo.leaderboard(
        patients.time, patients.event, risks, test_sets=patients.set, manifest=manifest
    )
    live = board.set_scores["live"][::-1]
    assert_array_equal(board.history["best_so_far"], np.maximum.accumulate(live))
    assert list(board.history["leader"]) == [live[:n].idxmax() for n in range(1, 9)]


def test_subgroups_and_their_anova(patients, risks):
    patients.loc["P-000", "er"] = None
    board = vo.leaderboard(
        patients.time,
        patients.event,
        risks,
        subgroups=patients[["age", "er"]],
        cut_points={"age": [50, 65]},
    )
    age = patients.age
    levels = {
        "age": {"≤50": age <= 50, ">50 to 65": age.between(51, 65), ">65": age > 65},
        "er": {"neg": patients.er == "neg", "pos": patients.er == "pos"},
    }
    for variable, chosen in levels.items():
        expected = np.array(
            [[score(patients[k], risks[m]) for m in risks] for k in chosen.values()]
        )
        rows = board.subgroup_scores.query("variable == @variable")
        assert list(rows["level"].unique()) == list(chosen)
        assert_array_equal(rows["concordance"], expected.ravel())
        explained = expected.mean(axis=1).var() / expected.var()
        assert_allclose(
            board.anova.loc[variable], [len(chosen), explained, stats.f_oneway(*expected)[0]]
        )


def test_second_endpoint(patients, risks):
    second = patients.assign(event=(patients.event * (patients.age < 60)).where(patients.age != 40))
    board = vo.leaderboard(
        patients.time, patients.event, risks, second_endpoint=(second.time, second.event)
    )
    for model, value in board.table["second_concordance"].items():
        assert value == score(second.dropna(), risks[model])
    assert board.notes[0].endswith(f"left out of it: {(patients.age == 40).sum()}.")


def test_the_seed_alone_decides_the_draws():
    rng = np.random.default_rng(0)
    data = rng.exponential(size=600), rng.random(600) < 0.6, rng.normal(size=(600, 130))
    one, three, other = (
        vo.leaderboard(*data, subsamples=10, seed=seed, n_jobs=n_jobs)
        for seed, n_jobs in ((0, 1), (0, 3), (1, 1))
    )
    for part in "table", "subsample_ranks", "random_communities":
        assert getattr(one, part).equals(getattr(three, part))
        assert not getattr(one, part).equals(getattr(other, part))


def test_ties_and_lone_models_are_said_plainly():
    time, event = [1, 2, 3, 4], [1, 1, 0, 1]
    board = vo.leaderboard(time, event, {"a": [4, 3, 1, 2], "b": [8, 6, 2, 4]})
    assert list(board.table["rank"]) == [1, 1] and board.table.at["b", "adjusted_pvalue"] == 1
    assert "shares the lead" in repr(board)
    assert "the only model" in repr(vo.leaderboard(time, event, {"a": [4, 3, 1, 2]}))


def test_bad_input_is_named(patients, risks, manifest):
    good = {"time": patients.time, "event": patients.event, "predictions": risks}
    for change, message in [
        ({"predictions": risks.drop("P-007")}, "only in time: 'P-007'"),
        ({"predictions": risks.assign(m3=risks.m3.drop("P-007"))}, "'P-007', column 'm3'"),
        ({"predictions": risks[["m0", "m0"]]}, "repeats the models 'm0'"),
        ({"event": patients.event * 0}, "has no event"),
        ({"time": np.ones(180), "event": np.ones(180)}, "no pair is comparable"),
        ({"time": patients.time.where(patients.event == 1)}, "by their outcome"),
        ({k: v.iloc[[0, *range(180)]] for k, v in good.items()}, "'P-000' have several rows"),
        ({"subgroups": patients[["age"]]}, "give it cut points"),
        ({"manifest": manifest[1:]}, "lacks the models 'm0'"),
        ({"test_sets": patients.set, "phases": ["lve"]}, "among 'hidden', 'live'"),
        ({"subsamples": -1}, "subsamples must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            vo.leaderboard(**good | change)


def test_a_patient_without_an_outcome_is_left_out_and_named(patients, risks):
    status = patients.event.map({1: "Deceased", 0: "Living"}).drop("P-003").reindex(patients.index)
    risks.loc["P-003"] = np.nan
    board = vo.leaderboard(
        patients.time, status, risks[::-1].rename_axis("who").reset_index(), id="who"
    )
    known = patients.drop("P-003")
    assert board.table.equals(vo.leaderboard(known.time, known.event, risks.drop("P-003")).table)
    assert "no outcome: 1 ('P-003')" in board.notes[0] and "= 'Deceased'" in board.notes[1]


def test_the_report_keeps_names_as_text(tmp_path):
    board = vo.leaderboard([1, 2, 3, 4], [1, 1, 0, 1], {"=<b>$x^$": [4, 3, 1, 2]})
    board.write_report(tmp_path)
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")
    assert "'=<b>$x^$" in (tmp_path / "leaderboard.csv").read_text("utf-8")
    with pytest.raises(FileExistsError):
        board.write_report(tmp_path)
    with pytest.raises(ValueError, match="a manifest with dates"):
        board.plot("history")


def test_a_subgroup_variable_needs_a_value(patients, risks):
    with pytest.raises(ValueError, match="'her2' is missing for every"):
        vo.leaderboard(
            patients.time, patients.event, risks, subgroups={"her2": patients.time * np.nan}
        )


@pytest.mark.parametrize("rival", [[1, 2, 3], [1, 1, 1]])
def test_a_gap_with_no_spread_is_not_called_real(rival):
    board = vo.leaderboard([1, 2, 3], [1, 1, 1], {"right": [3, 2, 1], "rival": rival})
    assert board.table.at["rival", "difference_se"] == 0
    assert board.table[["pvalue", "adjusted_pvalue"]].isna().all(axis=None)
    assert (board.table["null_pvalue"] > 0.05).all()
    assert not board.crowd_minus_leader.pvalue < 0.05
    assert "beyond chance" not in board.summary() and "cannot be tested" in board.summary()
