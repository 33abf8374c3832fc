import pytest

from validomics.arrays.simulation import simulate_arrays


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("platformdirs.user_cache_path", lambda name: folder)
        yield folder


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    return simulate_arrays(tmp_path_factory.mktemp("arrays"))
