import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=180)
    return pd.DataFrame(
        {
            "time": rng.exponential(20 * np.exp(-signal)).round(),
            "event": (rng.random(180) < 0.7) * 1,
            "set": np.tile(["hidden", "live", "train"], 60),
            "age": rng.integers(30, 80, 180),
            "er": rng.choice(["neg", "pos"], 180),
            "signal": signal,
        },
        index=pd.Index([f"P-{i:03}" for i in range(180)], name="id"),
    )


@pytest.fixture
def risks(patients):
    noise = np.random.default_rng(1).normal(size=(180, 8)) * np.geomspace(0.3, 6, 8)
    values = (patients[["signal"]].to_numpy() + noise).round(1)
    return pd.DataFrame(values, patients.index, [f"m{i}" for i in range(8)])


@pytest.fixture
def manifest(risks):
    dates = pd.date_range("2024-01-01", periods=8, freq="7D")[::-1]
    return pd.DataFrame({"team": list("aAaaaaab"), "date": dates}, risks.columns.rename("model"))
