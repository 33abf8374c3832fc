import json
import subprocess
import sys
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from tests.cohorts import QUICK, named_cohort

STORED = Path(__file__).parents[1] / "released/stored"


@pytest.fixture(scope="module")
def result():
    X, y = named_cohort()
    clinical = pd.DataFrame({"age": np.arange(90.0) % 17, "site": list("abc") * 30}, X.index)
    extras = {"covariates": clinical[:60], "validation_covariates": clinical[60:]}
    extras |= {"batches": np.arange(60) % 2, "permutations": 2, "repeats": 1, "bootstraps": 20}
    return vo.study(X[:60], y[:60], (X[60:], y[60:]), **QUICK, **extras)


def test_a_study_opens_whole(result, tmp_path):
    result.save(tmp_path / "study.vos")
    again = vo.load_study(tmp_path / "study.vos")
    assert again.to_bytes() == result.to_bytes()
    for field in fields(result):
        if isinstance(table := getattr(result, field.name), pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(again, field.name), table, check_exact=True)
    assert again.added_value.se == result.added_value.se
    assert repr(again) == repr(result)


@pytest.mark.parametrize("classifier", ["lda", "qda", "knn3", "svm05"])
def test_a_model_predicts_the_same_after_storage(classifier):
    X, y = named_cohort()
    options = {"selectors": "metagene", "classifiers": classifier, "repeats": 1, "bootstraps": 0}
    model = vo.study(X[:60], y[:60], **options).model
    new = X[60:].copy()
    new.loc["S60", model.features[0]] = np.nan
    expected = model.predict(new)
    pd.testing.assert_frame_equal(
        vo.load_model(model.to_bytes()).predict(new), expected, check_exact=True
    )
    pd.testing.assert_frame_equal(model.predict(new.loc[["S61"], model.features]), expected[1:2])
    with pytest.raises(ValueError, match=f"features needed: '{model.features[0]}'"):
        model.predict(new.drop(columns=model.features[0]))


def test_a_model_predicts_the_same_in_a_new_process_with_shuffled_columns(tmp_path):
    X, y = named_cohort()
    model = vo.study(X[:60], y[:60], sizes=[3, 6], repeats=1, bootstraps=0).model
    model.save(tmp_path / "model.vom")
    X[60:].sample(frac=1, axis=1, random_state=0).to_csv(tmp_path / "new.csv")
    command = [sys.executable, "-m", "validomics", "predict", "model.vom", "new.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    found = pd.read_csv(tmp_path / "predictions.csv", index_col=0, dtype=str)
    found = found.astype({"score": float, "probability": float})
    expected = model.predict(X[60:])
    assert found.pop("reason").isna().all() and expected.pop("reason").isna().all()
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_linear_coefficients_give_the_log_odds(result):
    X, _ = named_cohort()
    clinical = pd.DataFrame({"age": 3.0, "site": "a"}, X.index)
    table = result.model.to_frame()
    gene = table.index[-1]
    before, after = (
        result.predict(data, clinical)["probability"]
        for data in (X, X.assign(**{gene: X[gene] + 1}))
    )
    change = np.log(after / (1 - after)) - np.log(before / (1 - before))
    np.testing.assert_allclose(change, table["coefficient"][gene])


def test_nothing_is_overwritten_unasked_or_left_half_written(result, tmp_path, monkeypatch):
    path = tmp_path / "study.vos"
    path.write_text("earlier")
    with pytest.raises(FileExistsError):
        result.save(path)

    def disk_full(scratch, data):
        scratch.write_text("half")
        raise OSError("no space left")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(OSError, match="no space"):
        result.save(path, overwrite=True)
    assert [p.read_text() for p in tmp_path.iterdir()] == ["earlier"]


def test_wrong_files_are_named(result, tmp_path):
    with pytest.raises(ValueError, match="it holds a Study"):
        vo.load_model(result.to_bytes())
    with pytest.raises(ValueError, match="damaged"):
        vo.load_study(result.to_bytes()[:-200])
    with zipfile.ZipFile(tmp_path / "later.vos", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"version": 3, "written_by": "9.0"}))
    with pytest.raises(ValueError, match="upgrade to open it"):
        vo.load_study(tmp_path / "later.vos")


def test_the_version_1_study_still_opens(tmp_path):
    study = vo.load_study(STORED / "study-v1.vos")
    expected = json.loads((STORED / "expected-v1.json").read_text())
    assert study.estimate(by="bootstrap").estimate == pytest.approx(expected["lpo_auc"], rel=1e-12)
    assert study.added_value.se == pytest.approx(expected["added_value_se"], rel=1e-12)
    study.write_report(tmp_path)
    assert (tmp_path / "batches.csv").exists()


@pytest.mark.parametrize("classifier", ["lda", "qda", "knn3", "svm05"])
def test_version_1_models_still_predict(classifier):
    stored = json.loads((STORED / "expected-v1.json").read_text())
    X, clinical = pd.DataFrame(stored["expression"]), pd.DataFrame(stored["covariates"])
    found = vo.predict(STORED / f"{classifier}-v1.vom", X, clinical)
    np.testing.assert_allclose(found["probability"], stored[classifier], rtol=1e-12)
