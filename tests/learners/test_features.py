import numpy as np
import pandas as pd
import pytest
from scipy import stats

from validomics.learners.features.instability import GenomicInstability, genomic_instability
from validomics.learners.features.metagenes import Metagenes
from validomics.learners.features.ranking import TopGenes, rank_genes
from validomics.learners.features.signature import CorrelationSignature, read_profile
from validomics.learners.survival.cox import CoxRegression
from validomics.learners.survival.ensembles import MeanRankEnsemble, WinnerEnsemble
from validomics.survival.concordance import concordance


def test_genes_are_ranked_by_strength_in_either_direction(simulate):
    cohort = simulate(300)
    expression = cohort.expression.assign(G0=-cohort.expression["G0"], flat=1.0)
    ranking = rank_genes(cohort.time, cohort.event, expression[::-1])
    assert set(ranking.index[:10]) == {f"G{j}" for j in range(10)}
    assert ranking.index[-1] == "flat"
    expected = concordance(cohort.time, cohort.event, expression["G0"]).estimate
    assert ranking.loc["G0", "concordance"] == pytest.approx(expected)
    kept = TopGenes(3).set_output(transform="pandas").fit_transform(expression, cohort.y)
    assert kept.equals(expression[ranking.index[:3]])
    with pytest.raises(ValueError, match="comparable"):
        rank_genes(cohort.time, cohort.event & False, expression)


def test_metagenes_are_centred_on_the_training_median():
    training = pd.DataFrame({"a": [1, 2, 9], "B": [3, 4, 5], "c": [0, 0, 0]})
    model = Metagenes({"m": ["A", "B", "gone"]}).fit(training)
    assert model.absent_ == {"m": ["gone"]}
    new = pd.DataFrame({"B": [10, 10], "a": [0, np.nan]})
    assert model.transform(new).tolist() == [[2], [3]]
    with pytest.raises(ValueError, match="only 0 of the 10 genes of the metagene 'CIN'"):
        Metagenes().fit(training)


def test_a_signature_is_minus_spearman_on_the_genes_a_patient_has(simulate):
    expression = simulate(20, 12).expression.round(1)
    expression.iloc[3, :4] = np.nan
    profile = pd.Series(np.linspace(-1, 1, 12).round(0), expression.columns)
    risks = CorrelationSignature(profile[::-1]).fit(expression).predict(expression)
    expected = [-stats.spearmanr(row, profile, nan_policy="omit")[0] for row in expression.values]
    np.testing.assert_allclose(risks, expected, atol=1e-12)
    with pytest.raises(ValueError, match="sample 'P0' has too few distinct"):
        CorrelationSignature(profile).fit(expression).predict(expression * 0)


def test_intensities_are_centred_for_a_profile_of_ratios(simulate):
    ratios = simulate(21, 12).expression
    ratios -= ratios.median()
    profile = pd.Series(np.linspace(-1, 1, 12), ratios.columns)
    expected = CorrelationSignature(profile).fit_transform(ratios)
    intensities = ratios + np.arange(4, 16)
    np.testing.assert_allclose(CorrelationSignature(profile).fit_transform(intensities), expected)


def test_the_70_gene_signature(data_dir):
    nki = pd.read_csv(data_dir / "signatures" / "nki.csv.gz").dropna(subset=["t.os", "e.os"])
    signature = CorrelationSignature(data_dir / "signatures" / "gene70.tsv").fit(nki)
    assert (len(nki), len(signature.profile_)) == (129, 70)
    assert signature.score(nki, nki[["t.os", "e.os"]]) == pytest.approx(0.742, abs=5e-4)


def test_profile_files(tmp_path):
    path = tmp_path / "profile.csv"
    path.write_text("probe;entrez;value;symbol\n007;12;0,5;A\nx;13;-1,25;B\nx;14;-0,75;\n")
    assert read_profile(path).to_dict() == {"007": 0.5, "x": -1}
    assert read_profile(path, "Symbol").to_dict() == {"A": 0.5, "B": -1.25}
    path.write_text("gene,good,poor\nA,0.5,0.1\nB,,0.2\n")
    assert read_profile(path, value_column="poor").tolist() == [0.1, 0.2]
    with pytest.raises(ValueError, match="cannot tell which column"):
        read_profile(path)
    with pytest.raises(ValueError, match="no number in 'good' for the genes 'B'"):
        read_profile(path, value_column="good")
    path.write_text("gene,good,poor\nA,0.5,0.1\nB,0.3*,0.2\n")
    with pytest.raises(ValueError, match="cannot tell which column"):
        read_profile(path)


def test_genomic_instability():
    ratios = pd.DataFrame([[0.3, -0.5, 0.2, 0], [np.nan, 0, 0, -1]], columns=list("abcd"))
    assert genomic_instability(ratios).tolist() == [2 / 4, 1 / 3]
    lengths = pd.Series({"d": 4, "c": 3, "b": 2, "a": 1})
    assert GenomicInstability(0.4, lengths).fit_transform(ratios).tolist() == [[0.2], [4 / 9]]
    with pytest.raises(ValueError, match="log ratios"):
        genomic_instability([[2, 2, 3], [1, 2, 2]])
    with pytest.raises(ValueError, match="no value at sample 1"):
        genomic_instability([[0, 1], [np.nan, np.nan]])


@pytest.mark.parametrize("order", "CF")
def test_instability_of_a_wide_matrix(order):
    ratios = np.random.default_rng(0).normal(size=(9, 70_000))
    ratios[2, :99], ratios[3], ratios[4, 0] = np.nan, 1, -np.inf
    expected = (np.abs(ratios) > 0.2).sum(axis=1) / (ratios == ratios).sum(axis=1)
    assert np.array_equal(genomic_instability(np.array(ratios, order=order)), expected)


def test_mean_rank_of_training_patients(simulate):
    cohort = simulate()
    members = [CoxRegression(), CoxRegression(1e4)]
    risks = MeanRankEnsemble(members).fit(cohort.expression, cohort.y).predict(cohort.expression)
    ranks = [
        stats.rankdata(m.fit(cohort.expression, cohort.y).predict(cohort.expression))
        for m in members
    ]
    np.testing.assert_allclose(risks, (np.mean(ranks, axis=0) - 0.5) / 150)


def test_the_winners_recipe(simulate):
    cohort = simulate(240)
    X = cohort.clinical.join(cohort.expression).assign(
        Nodes=np.resize([0, 0, 3, 4], 240),
        size=np.resize([29, 30, 10, 50], 240),
        er=np.resize(["Positive", "negative", None, "Positive"], 240),
    )
    lists = {"CIN": ["G0", "G1", "G2", "G3"], "MES": ["G20", "G21"], "LYM": ["G30", "G31"]}
    clinical = ["age", "stage", "Nodes", "size", "er"]
    winner = WinnerEnsemble(clinical, lists).fit(X[:140], cohort.y[:140])
    counted = (winner.metagene_features(X[:4]) != 0).astype(int).to_dict("list")
    assert counted == {
        "CIN": [1, 1, 1, 1],
        "MES": [1, 0, 0, 0],
        "LYM, ER-negative": [0, 1, 0, 0],
        "LYM, over 3 nodes": [0, 0, 0, 1],
    }
    baseline = CoxRegression(1).fit(X[clinical][:140], cohort.y[:140])
    assert winner.score(X[140:], cohort.y[140:]) > baseline.score(X[140:], cohort.y[140:]) + 0.05
    with pytest.raises(ValueError, match="not in the units"):
        WinnerEnsemble(clinical, lists).fit(X.assign(size=X["size"] / 10), cohort.y)
    with pytest.raises(ValueError, match="needs `nodes`"):
        WinnerEnsemble(["age"], lists).fit(X, cohort.y)
