import numpy as np
import pytest

from tests.reference import mas5 as reference
from validomics.arrays import engines
from validomics.arrays.cel import Scan
from validomics.arrays.layout import Layout
from validomics.arrays.zones import Zones

pytestmark = pytest.mark.kernel


def made_up(seed):
    """A chip that is not square, whose sets vary in size and share cells."""
    rng = np.random.default_rng(seed)
    size = tuple(int(side) for side in rng.integers(58, 70, 2))
    pairs = rng.choice([1, 2, 3, 11, 16, 20, 69], 170).astype(np.int32)
    pm, mm = rng.integers(0, size[0] * size[1], (2, pairs.sum()), dtype=np.int32)
    layout = Layout(size, np.arange(len(pairs)).astype(str), pairs, pm, mm)
    return layout, rng.lognormal(6, 2.5, size[0] * size[1]) + 40


def native(intensity, layout):
    intensity.flags.writeable = False
    scan = Scan(intensity, layout.size, None)
    array = engines.Array("a", scan, *Zones(layout).background_and_noise(intensity))
    return next(engines.native([array], layout, 1))[1:]


CHANGES = {
    "plain": lambda cells: cells,
    "saturated": lambda cells: np.minimum(cells * 30, 65535),
    "tied": lambda cells: np.where(cells > 100, 2 ** np.log2(cells).round(), cells),
    "offset": lambda cells: cells + 1e6,
}


@pytest.mark.parametrize("kind", CHANGES)
def test_equals_its_slow_twin(kind):
    change = CHANGES[kind]
    layout, intensity = made_up(list(CHANGES).index(kind))
    signal, pvalues = native(change(intensity), layout)
    expected = reference.summarize(change(intensity), layout)
    np.testing.assert_allclose(signal, expected[0], rtol=1e-9)
    # Abramowitz and Stegun's error is below 7.5e-8, and the rounded constant adds 2.5e-8.
    np.testing.assert_allclose(pvalues, expected[1], rtol=0, atol=1e-7)


def test_a_set_with_nothing_to_test_is_absent_and_kept_from_affy():
    layout, intensity = made_up(0)
    single = int(np.argmax(layout.pairs == 1))
    pair = layout.pairs[:single].sum()
    intensity[[layout.pm[pair], layout.mm[pair]]] = 203, 197
    assert native(intensity, layout)[1][single] == pytest.approx(0.5)
    array = engines.Array("a", Scan(intensity, layout.size, None), np.ones(16), np.ones(16))
    with pytest.raises(ValueError, match=f"affy cannot call {single} on a"):
        engines._require_testable(array, layout)


def test_cells_off_the_chip_are_refused():
    cells = np.array([0, 100], dtype=np.int32)
    with pytest.raises(ValueError, match="not on the chip"):
        Layout((10, 10), np.array(["a"]), np.array([2]), cells, cells)
