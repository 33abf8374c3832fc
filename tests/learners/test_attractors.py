import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reference import attractors as reference
from validomics.datasets.gse1992 import load_gse1992
from validomics.learners.features import association as packing
from validomics.learners.features.association import association
from validomics.learners.features.attractors import find_attractor, scan_attractors
from validomics.learners.features.metagenes import ATTRACTOR_GENES, AttractorMetagenes

pytestmark = pytest.mark.kernel


@pytest.fixture(scope="module")
def planted():
    """Three modules of 20 genes, whose first members follow their factor most closely."""
    random = np.random.default_rng(1)
    factors, values = random.normal(size=(200, 3)), random.normal(size=(200, 203))
    for module, strength in enumerate((4.0, 3.2, 2.6)):
        loadings = np.linspace(strength, strength / 2, 20)
        values[:, 20 * module : 20 * module + 20] += factors[:, [module]] * loadings
    return pd.DataFrame(values).add_prefix("G"), factors


@given(st.integers(2, 70), st.integers(1, 19), st.integers(0, 3), st.integers(0, 999))
def test_association_equals_its_twin(samples, genes, decimals, seed):
    random = np.random.default_rng(seed)
    target = random.exponential(size=samples)
    values = (random.normal(size=(samples, genes)) + target[:, None]).round(decimals)
    ours, twin = association(values, target), reference.associator(values)(target)
    np.testing.assert_allclose(ours, twin, atol=1e-9)


def test_layout_offset_and_constants_change_nothing(planted):
    values = planted[0].to_numpy()[:, :21].round(2)
    target, expected = values[:, 0], association(values, values[:, 0])
    assert expected[0] == pytest.approx(1)
    frozen = np.repeat(values, 2, axis=1)[:, ::2]
    frozen.flags.writeable = False
    for form in (frozen, np.asfortranarray(values), values * 1e-9, values + 1e9):
        before = form.copy()
        np.testing.assert_allclose(association(form, target), expected, atol=1e-6)
        assert np.array_equal(form, before)
    np.testing.assert_allclose(association(-values, target), -expected, atol=1e-10)
    assert association(np.full((200, 2), 7.0), target).tolist() == [0, 0]
    assert not association(values, np.ones(200)).any()


def test_an_attractor_equals_its_twin_at_any_thread_count(planted, monkeypatch):
    monkeypatch.setattr(packing, "_VALUES_PER_TASK", 10_000)
    one, two = (find_attractor(planted[0], "G15", n_jobs=jobs) for jobs in (1, 2))
    assert one.association.equals(two.association)
    twin, rounds = reference.find_attractor(planted[0].to_numpy(), 15)
    np.testing.assert_allclose(one.association[planted[0].columns], twin, atol=1e-9)
    assert (one.rounds, one.converged) == (rounds, True)


def test_a_scan_recovers_the_planted_modules(planted):
    expression, factors = planted
    seeds = [f"G{j}" for j in (0, 12, 25, 33, 41, 45, 100)]
    scan = scan_attractors(expression, seeds)
    assert scan.seeds.tolist()[:6] == [0, 0, 1, 1, 2, 2]
    for module, attractor in enumerate(scan.attractors[:3]):
        assert {int(gene[1:]) // 20 for gene in attractor.top(20)} == {module}
        assert np.corrcoef(attractor.metagene, factors[:, module])[0, 1] > 0.9
    for seed, row in scan.seeds.items():  # stopping near a known attractor loses nothing
        alone = find_attractor(expression, seed).association
        assert (alone - scan.attractors[row].association).abs().max() < 1e-5


def test_discovered_metagenes_follow_the_factors(planted):
    expression, factors = planted
    features = AttractorMetagenes(60, count=3).fit(expression[:150]).transform(expression[150:])
    assert np.diag(np.corrcoef(features.T, factors[150:].T), 3).min() > 0.9


def test_cenpa_leads_to_mitosis():
    attractor = find_attractor(load_gse1992().expression, "CENPA")
    assert attractor.converged
    assert len(set(attractor.top(20)) & set(ATTRACTOR_GENES["CIN"])) >= 5


def test_giving_up_is_reported(planted):
    assert "NOT converged" in repr(find_attractor(planted[0], "G15", max_rounds=2))
    scan = scan_attractors(planted[0], ["G15"], max_rounds=2)
    assert not scan.attractors
    assert scan.seeds.isna().all()


def test_bad_input(planted):
    expression = planted[0]
    for table, message in (
        (expression.assign(G0=1.0), "constant gene"),
        (expression.assign(G3=np.nan), "missing .* column 'G3'"),
        (expression.rename(columns={"G1": "G0"}), "several columns"),
        (expression.T, "Samples go in rows"),
        (expression[:0], "rows and columns"),
    ):
        with pytest.raises(ValueError, match=message):
            find_attractor(table, "G0")
