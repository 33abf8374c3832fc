import pytest

from validomics.base import limits


def test_stated_limits():
    limits.check_size(20_000, 1_000_000)
    with pytest.raises(limits.LimitError, match=r"200,000 samples and 1,000 features \(1.6 GB"):
        limits.check_size(200_000, 1_000)


def test_a_job_that_cannot_fit_is_refused_with_its_estimate():
    limits.require_memory(80e6, "a small job")
    with pytest.raises(ValueError, match=r"the study needs about 1,000,000\.0 GB"):
        limits.require_memory(1e15, "the study")


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "usage", "cache"),
    [
        ("0::/job/step", "job", "memory.max", "memory.current", "inactive_file"),
        (
            "4:memory:/job",
            "memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_inactive_file",
        ),
    ],
)
def test_an_enclosing_container_limit_counts(
    tmp_path, monkeypatch, membership, folder, limit, usage, cache
):
    (tmp_path / folder).mkdir()
    (tmp_path / "own").write_text(membership)
    for name, text in {limit: "1000", usage: "700", "memory.stat": f"{cache} 50"}.items():
        (tmp_path / folder / name).write_text(text)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    assert limits.available_memory() == 350
