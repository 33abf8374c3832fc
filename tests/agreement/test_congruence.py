import io
from types import SimpleNamespace

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from validomics.agreement.congruence import congruence

GENES = [f"G{i}" for i in range(1, 41)]
SETS = {f"S{i}": GENES[4 * i : 4 * i + 6] for i in range(9)}


def study(features=GENES, **rankings):
    stability = pd.DataFrame(0.0, index=features, columns=list(rankings))
    for selector, ranking in rankings.items():
        stability.loc[ranking, selector] = [1.0, 0.5, 0.3, 0.1]
    signatures = {selector: ranking[:3] for selector, ranking in rankings.items()}
    return SimpleNamespace(
        features=pd.Index(features), signatures=signatures, rankings=rankings, stability=stability
    )


ER = study(welch=["G1", "G2", "G3", "G4"], bss=["G2", "G1", "G9", "G3"])
PCR = study(GENES[::-1], welch=["G30", "G2", "G21", "G22"], bss=["G30", "G31", "G21", "G2"])


def kappa(first, second, universe):
    return cohen_kappa_score([g in first for g in universe], [g in second for g in universe])


def test_one_study_compares_its_selectors():
    result = congruence(ER)
    assert result.gene_kappa.loc["welch", "bss"] == pytest.approx(
        kappa(*ER.signatures.values(), GENES)
    )
    assert result.pathway_kappa is None
    assert result.stability.index.tolist() == ["G1", "G2", "G3", "G9", "G4"]
    top = congruence(ER, size=4).gene_kappa.loc["welch", "bss"]
    assert top == pytest.approx(kappa(*ER.rankings.values(), GENES))


def test_endpoints_and_selectors_are_told_apart():
    result = congruence({"ER": ER, "pCR": PCR}, SETS)
    pairs = result.to_frame()
    assert pairs.loc[("ER: welch", "ER: bss"), "between"] == "selectors"
    assert pairs.loc[("ER: welch", "pCR: bss"), "between"] == "both"
    row = pairs.loc[("ER: welch", "pCR: welch")]
    assert row["between"] == "endpoints"
    expected = kappa(ER.signatures["welch"], PCR.signatures["welch"], GENES)
    assert row["gene_kappa"] == pytest.approx(expected)
    assert result.stability.loc["G30"].tolist() == [0, 0, 1, 1]
    lists = {"ER": ER.signatures, "pCR": PCR.signatures}
    pd.testing.assert_frame_equal(congruence(lists, SETS, GENES).to_frame(), pairs)


def test_a_list_marks_its_top_pathways_but_none_that_it_misses():
    lists = {"a": ["G1", "G2", "G3"], "b": ["G5", "G9"], "c": ["G40"], "d": ["G3", "G4", "G7"]}
    result = congruence(lists, SETS, GENES)
    assert result.marked == {"a": ["S0"], "b": ["S1", "S0"], "c": [], "d": ["S0", "S1"]}
    assert result.pathway_kappa.loc["a", "b"] == pytest.approx(kappa(["S0"], ["S0", "S1"], SETS))
    assert result.pathway_kappa.loc["b", "d"] == 1
    assert result.gene_kappa.loc["b", "d"] < 0
    assert "undefined" in repr(result)


def test_different_probes_of_one_gene_agree_only_in_pathways():
    probes = {f"{gene}_{n}_at": gene for gene in GENES for n in (1, 2)}
    lists = {"a": ["G1_1_at"], "b": ["G1_2_at"]}
    result = congruence(lists, SETS, list(probes), annotation=probes)
    assert result.gene_kappa.loc["a", "b"] < 0
    assert result.pathway_kappa.loc["a", "b"] == 1


@pytest.mark.parametrize(
    ("signatures", "options", "message"),
    [
        ({"a": ["G1"], "b": ["G2"]}, {}, "universe is required"),
        ([["G1"], ["G2"]], {"universe": GENES}, "mapping of names"),
        ({"a": ["G1"], "b": [7157]}, {"universe": GENES}, "Entrez IDs and the second like gene"),
        ({"a": ER, "b": study(GENES[:9], welch=GENES[:4])}, {}, "different features"),
        (ER, {"size": 5}, "ranks 4 features"),
        ({"a": {"G1", "G2"}}, {"universe": GENES, "size": 1}, "no top 1"),
    ],
)
def test_bad_input(signatures, options, message):
    with pytest.raises(ValueError, match=message):
        congruence(signatures, **options)


def test_heat_maps_show_the_tables():
    result = congruence({"$ER^$": ER, "pCR": PCR}, SETS)
    plot = result.plot()
    for axes, table in zip(plot.axes, (result.gene_kappa, result.pathway_kappa), strict=False):
        assert (axes.images[0].get_array() == table.to_numpy()).all()
    plot.savefig(io.BytesIO(), format="svg")
    assert result.plot_stability(3).axes[0].images[0].get_array().shape == (3, 4)
    with pytest.raises(ValueError, match="needs a study"):
        congruence(ER.signatures, universe=GENES).plot_stability()
