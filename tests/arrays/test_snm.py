import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.interpolate import CubicSpline

import validomics as vo
from validomics.arrays.array_effects import NaturalSpline, random_coefficients
from validomics.arrays.copy_number import summarize_copy_number
from validomics.data.protection import refuse_protected_outcome


def rmse(values, truth):
    error = np.asarray(values) - np.asarray(truth)
    return np.sqrt(np.mean((error - error.mean(axis=0)) ** 2))


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(1)
    ids = [f"s{i}" for i in range(30)]
    design = pd.DataFrame({"er": rng.permutation(30) % 2, "batch": np.arange(30) // 10 + 1}, ids)
    design["age"] = rng.permutation(30) + 40
    # A third of the probes rise, so making the arrays' distributions alike would be wrong.
    truth = rng.normal(8, 2, 1500) + np.outer(design["er"], np.arange(1500) < 500)
    x = (truth - 8) / 4
    bias = sum(rng.normal(0, 0.3, (30, 1)) * curve for curve in (1, x, np.tanh(2 * x)))
    batch = rng.normal(0, 0.3, (3, 1500))[design["batch"] - 1]
    return pd.DataFrame(truth + bias + batch + rng.normal(0, 0.2, x.shape), ids), design, truth


def test_equals_the_recorded_normalisation(data_dir):
    def read(name):
        return pd.read_csv(data_dir / "snm" / f"{name}.csv.gz", index_col=0)

    raw, design, truth = read("raw").T, read("design"), read("truth_signal").T
    linear = vo.snm(raw, design["group"], design["batch"], array_effects=False)
    np.testing.assert_allclose(linear.normalized, read("norm_noint_rmadj").T, rtol=0, atol=1e-5)
    full = vo.snm(raw, design["group"], design["batch"])
    assert rmse(full.normalized, truth) <= rmse(read("norm_rmadj").T, truth) <= 0.25


def test_bias_goes_and_biology_stays(case):
    X, design, truth = case
    result = vo.snm(X, design["er"], design["batch"])
    assert rmse(X, truth) > 0.45
    assert rmse(result.normalized, truth) < 0.21  # the noise has SD 0.2
    means = result.normalized.groupby(design["er"]).mean()
    change = (means.loc[1] - means.loc[0]).to_numpy()
    assert (change[:500].mean(), change[500:].mean()) == pytest.approx((1, 0), abs=0.03)
    assert result.pi0 == pytest.approx(2 / 3, abs=0.1)


def test_without_array_effects_it_is_least_squares(case):
    X, design, _ = case
    result = vo.snm(X, design["er"], design[["batch", "age"]], array_effects=False)
    assert result.adjustment == {"batch": "3 classes", "age": "continuous"}
    removed = np.column_stack([design["batch"] == 2, design["batch"] == 3, design["age"]])
    for probe in (0, 700):
        fit = sm.OLS(X[probe].to_numpy(), np.column_stack([np.ones(30), design["er"], removed]))
        fit = fit.fit()
        assert result.pvalues[probe] == pytest.approx(fit.pvalues[1], rel=1e-8)
        np.testing.assert_allclose(result.normalized[probe], X[probe] - removed @ fit.params[2:])
    linear = vo.snm(X, None, design["batch"], array_effects=False, continuous="batch")
    assert linear.adjustment == {"batch": "continuous"}
    assert linear.pi0 == 1 and linear.pvalues.isna().all()


def test_the_spline_is_natural():
    spline, knots = NaturalSpline(np.linspace(2, 14, 101)), np.linspace(2, 14, 5)
    coefficients, x = np.array([1.0, -2, 3, 0.5, -4]), np.linspace(2, 14, 37)
    expected = CubicSpline(knots, spline.curve(knots, coefficients), bc_type="natural")
    np.testing.assert_allclose(spline.basis(x) @ coefficients, expected(x), atol=1e-12)
    assert np.diff(spline.curve(np.array([15.0, 16, 17]), coefficients), 2) == pytest.approx(0)


def test_random_coefficients_equal_statsmodels():
    rng = np.random.default_rng(0)
    basis = np.stack([np.ones((15, 8)), rng.normal(size=(15, 8))], axis=2)
    response = (basis @ rng.normal(size=(15, 2, 1)))[..., 0] + rng.normal(0, 0.7, (15, 8))
    # statsmodels insists on a fixed effect, which mirrored data put at 0.
    basis, response = np.vstack([basis, basis]), np.vstack([response, -response])
    arrays = np.repeat(np.arange(30), 8)
    model = sm.MixedLM(response.ravel(), np.ones(240), arrays, basis.reshape(-1, 2))
    expected = np.array(list(model.fit(reml=False, gtol=1e-7).random_effects.values()))
    np.testing.assert_allclose(
        random_coefficients(basis, response, np.ones(8)), expected, atol=1e-4
    )


def test_the_form_of_the_input_changes_nothing(case):
    X, design, _ = case
    expected = vo.snm(X, design["er"], design["batch"]).normalized
    shuffled = design.sample(frac=1, random_state=0)
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(shuffled["batch"], "D")
    nested = {"day": days, "site": shuffled["batch"] > 2}
    pd.testing.assert_frame_equal(vo.snm(X, shuffled["er"].map(str), nested).normalized, expected)
    strided = np.asfortranarray(np.repeat(X.to_numpy() + 1e6, 2, axis=1))[:, ::2]
    strided.flags.writeable = False
    offset = vo.snm(strided, design["er"].tolist(), design["batch"].to_numpy(float))
    np.testing.assert_allclose(offset.normalized - 1e6, expected, atol=1e-6)


def test_a_constant_probe_has_no_pvalue(case):
    X, design, _ = case
    result = vo.snm(X.assign(flat=5.1), design["er"], design["batch"])
    assert result.pvalues.isna().tolist() == [False] * 1500 + [True]
    assert np.isfinite(result.normalized.to_numpy()).all()


def test_bad_input_is_refused(case):
    X, design, _ = case
    for arguments, message in [
        ((X, design["batch"] > 1, design["batch"]), "confounded"),
        ((X, design["er"], list(X.index)), "too many for 30 samples"),
        ((X, design["er"].mask(X.index == "s4")), "er is missing at sample 's4'"),
        ((X, design["er"].iloc[1:]), "only in X: 's0'"),
        ((2**X, design["er"]), "looks unlogged"),
        ((X - X.mean(), design["er"]), "not centred"),
        ((X.iloc[:, :40], design["er"]), "the whole array"),
        ((X.iloc[:, :0],), "matrix with rows and columns"),
    ]:
        with pytest.raises(ValueError, match=message):
            vo.snm(*arguments)


def test_a_protected_outcome_is_recognised_by_its_values(case):
    X, design, _ = case
    marked = vo.snm(X, design[["er", "age"]], design["batch"], array_effects=False).normalized
    y = design["er"].map({0: "negative", 1: "positive"}).rename("response")
    some = marked.sample(20, random_state=0).iloc[:, :50]
    for matrix, outcome in [
        (marked, y),
        (marked, 1 - design["er"].to_numpy()),
        (marked, y.mask(y.index == "s3").iloc[::-1]),
        (some, y[some.index].tolist()),
        (some.reset_index(drop=True), design["er"][some.index].reset_index(drop=True)),
        (marked.add_prefix("x", axis=0), y.to_numpy()),
        (marked, design["age"].to_numpy() > 55),
        (marked, np.log(design["age"].to_numpy())),
        (vo.snm(marked, array_effects=False).normalized, y),
        (summarize_copy_number(some, np.arange(50) // 5), y),
    ]:
        with pytest.raises(ValueError, match="snm protected"):
            refuse_protected_outcome(matrix, outcome)

    rng = np.random.default_rng(0)
    for outcome in (rng.permutation(y), rng.random(30), design["batch"], np.zeros(30)):
        refuse_protected_outcome(marked, outcome)
    refuse_protected_outcome(marked, pd.Series(rng.permutation(y), y.index, name="er"))
    refuse_protected_outcome(X, y)
