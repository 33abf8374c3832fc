from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from validomics.models import archive
from validomics.preparation.matrix import Preparation, as_features, prepare


@pytest.fixture
def X():
    random = np.random.default_rng(0)
    values = random.normal(random.uniform(5, 12, 200), random.uniform(0.3, 1.5, 200), (100, 200))
    return pd.DataFrame(values).add_prefix("g-").add_prefix("s", axis=0)


def test_every_container_gives_the_same_values(X):
    array = X.to_numpy().astype(np.float16)
    annotated = SimpleNamespace(
        X=sparse.csr_array(array.astype("f4")), obs_names=X.index, var_names=X.columns
    )
    for form in (array, np.asfortranarray(array, ">f8"), pd.DataFrame(array), annotated):
        np.testing.assert_array_equal(as_features(form)[0], array)
    assert as_features(annotated)[2].equals(X.columns)


def test_clean_doubles_are_not_copied(X):
    strided = X.to_numpy()[::2, ::3]
    assert np.shares_memory(prepare(strided)[1].values, strided)


def test_gaps_equal_scikit_learns_imputer(X):
    from sklearn.impute import SimpleImputer

    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.03)
    X.iloc[:, :2] = 1.0
    X.iloc[:11, 0] = X.iloc[:10, 1] = np.nan  # 22% and exactly 20% of the training half
    before = X.copy()
    preparation, training = prepare(X[:50])
    imputer = SimpleImputer(strategy="median").fit(X.iloc[:50, 1:])
    np.testing.assert_allclose(training.values, imputer.transform(X.iloc[:50, 1:]), rtol=1e-15)
    new = preparation.apply(X.iloc[50:, ::-1])
    np.testing.assert_allclose(new.values, imputer.transform(X.iloc[50:, 1:]), rtol=1e-15)
    assert "1 of 200 ('g-0')" in training.notes[0]
    assert "training median" in new.notes[0]
    pd.testing.assert_frame_equal(X, before)


def test_a_stored_subset_needs_only_its_features(X):
    stored = archive.to_bytes(prepare(2**X, log2=True)[0].subset([7, 3]))
    frozen = archive.load(stored, Preparation)
    new = frozen.apply(pd.DataFrame({"g-3": [np.nan], "g-7": [256.0]}))
    np.testing.assert_allclose(new.values, [[8, X["g-3"].median()]])
    with pytest.raises(ValueError, match="lacks 1 of the 2 features needed: 'g-7'"):
        frozen.apply(X[["g-3"]])
    with pytest.raises(ValueError, match="no value for any feature"):
        frozen.apply(X * np.nan)


def test_feature_names_altered_by_r_still_match(X):
    new = prepare(X)[0].apply(X.rename(columns=lambda name: name.replace("-", ".")).iloc[:, ::-1])
    np.testing.assert_array_equal(new.values, X)
    assert "'g.0' to 'g-0'" in new.notes[0]


def test_log2():
    np.testing.assert_array_equal(prepare([[0, 3], [1, 7]], log2=True)[1].values, [[0, 2], [1, 3]])
    with pytest.raises(ValueError, match="logged already"):
        prepare([[1, -3], [1, 7]], log2=True)


SCALES = {
    "linear": lambda x: 2**x,
    "standardised": lambda x: (x - x.mean()) / x.std(),
    "log10": lambda x: x * np.log10(2),
}


@pytest.mark.parametrize("scale", SCALES)
def test_another_scale_is_refused_both_ways(X, scale):
    for training, new in ((X, SCALES[scale](X)), (SCALES[scale](X), X)):
        with pytest.raises(ValueError, match="another scale"):
            prepare(training[:50])[0].apply(new[50:])


def test_one_unlogged_patient_is_refused(X):
    with pytest.raises(ValueError, match="another scale"):
        prepare(X)[0].subset([0, 1, 2]).apply(2 ** X[:1])


@pytest.mark.parametrize("scale", SCALES)
def test_real_patients_and_batch_effects_raise_no_alarm(data_dir, scale):
    logged = pd.read_csv(data_dir / "maqc/expression.csv.gz", index_col=0)
    np.testing.assert_array_equal(
        prepare(logged[:130])[0].apply(logged[130:] + 2).values, logged[130:] + 2
    )
    values, random = SCALES[scale](logged).to_numpy(), np.random.default_rng(0)
    preparation = prepare(values[:130])[0]
    for patient in values[130:]:
        for size in (1, 2, 5, 14):
            genes = random.choice(len(patient), size, replace=False)
            assert (
                preparation.subset(genes).apply(patient[None]).values[0].tolist()
                == patient[genes].tolist()
            )


class Columnar:
    """What a polars table offers: named columns and no index."""

    def __init__(self, frame):
        self.columns, self._frame = list(frame), frame

    def __getitem__(self, name):
        return self._frame[name].tolist()


@pytest.mark.parametrize(
    ("columns", "wrap"),
    [
        (list("abc"), Columnar),
        (range(3), pd.DataFrame),
        ([2, 0, 1], pd.DataFrame),
        (pd.MultiIndex.from_arrays([list("aab"), [1, 2, 1]]), pd.DataFrame),
    ],
)
def test_columns_match_by_label_of_any_kind(columns, wrap):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=columns)
    preparation, _ = prepare(wrap(frame))
    for other in (frame.iloc[:, ::-1], frame.sort_index(axis=1)):
        np.testing.assert_array_equal(preparation.apply(wrap(other)).values, frame)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_values_whose_squares_are_no_doubles_are_refused(X, scale):
    with pytest.raises(ValueError, match="too extreme to take a variance"):
        prepare(X * scale)
