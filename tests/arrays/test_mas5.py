"""Both engines against affy, run in an R of its own on the same files."""

import gzip

import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.arrays.simulation import random_layout, write_cdf, write_cel

pytestmark = pytest.mark.usefixtures("needs_r")

AFFY = """
arguments <- commandArgs(TRUE)
suppressMessages(library(affy))
layout <- makecdfenv::make.cdf.env("layout.cdf", arguments[1], verbose = FALSE)
batch <- ReadAffy(filenames = arguments[-1], cdfname = "layout")
signal <- exprs(mas5(batch, verbose = FALSE))
calls <- mas5calls(batch, verbose = FALSE)
sets <- rownames(signal)
numbers <- c(signal, assayData(calls)$se.exprs[sets, ])
writeBin(numbers, file.path(arguments[1], "numbers"))
writeLines(exprs(calls)[sets, ], file.path(arguments[1], "calls"))
writeLines(sets, file.path(arguments[1], "sets"))
"""


@pytest.fixture
def assert_equal_to_affy(rscript, tmp_path):
    def check(files, cdf, *results):
        content = cdf.read_bytes()
        plain = gzip.decompress(content) if cdf.suffix == ".gz" else content
        (tmp_path / "layout.cdf").write_bytes(plain)
        rscript(AFFY, tmp_path, *files)
        sets = (tmp_path / "sets").read_text().split()
        signal, pvalues = np.fromfile(tmp_path / "numbers").reshape(2, len(files), -1)
        for result in results:
            assert sorted(result.signal) == sorted(sets)
            np.testing.assert_allclose(result.signal[sets], signal, rtol=1e-9)
            np.testing.assert_allclose(result.pvalues[sets], pvalues, rtol=0, atol=1e-12)
            calls = result.calls[sets].to_numpy().ravel().tolist()
            assert calls == (tmp_path / "calls").read_text().split()

    return check


def test_awkward_arrays_equal_affys(tmp_path, assert_equal_to_affy):
    rng = np.random.default_rng(0)
    pairs = rng.choice([1, 2, 3, 8, 11, 16, 20, 69], 150)
    layout = random_layout([f"s{i}" for i in range(150)], pairs, rng)
    plain = rng.lognormal(6, 1.5, layout.size) + 40
    # These pairs score τ − 0.025 and τ + 0.025, so ties of both signs abound.
    mirrored = plain.copy()
    chosen = rng.random(len(layout.pm)) < 0.7
    mirrored.flat[layout.pm[chosen]], mirrored.flat[layout.mm[chosen]] = rng.choice(
        [(990, 1010), (1040, 960)], chosen.sum()
    ).T
    arrays = {
        "text.CEL": plain.round(1),
        "saturated.CEL.gz": np.minimum(plain * 60, 46001),
        "tied.cel": np.where(plain > 100, 2 ** np.log2(plain).round(), plain),
        "mirrored.CEL": mirrored,
    }
    files, cdf = [tmp_path / name for name in arrays], tmp_path / "chip.cdf"
    write_cdf(cdf, layout)
    for path, cells in zip(files, arrays.values(), strict=True):
        write_cel(path, cells, binary=path.stem != "text")
    native, bioconductor = (vo.mas5(files, cdf, engine) for engine in ("native", "bioconductor"))
    assert native.signal.index.tolist() == ["text", "saturated", "tied", "mirrored"]
    assert_equal_to_affy(files, cdf, native, bioconductor)
    pd.testing.assert_frame_equal(native.qc, bioconductor.qc)


def test_every_file_format_equals_affy(data_dir, assert_equal_to_affy):
    folder = data_dir / "affy" / "test3"
    files = sorted(folder.glob("*.CEL.gz"))
    results = [vo.mas5(folder, cdf) for cdf in sorted(folder.glob("*.CDF.gz"))]
    assert len(results) == 2
    assert_equal_to_affy(files, folder / "Test3.xda.CDF.gz", *results)
    assert results[0].qc["scan_date"].iloc[:2].tolist() == ["2001-08-16"] * 2


@pytest.fixture(scope="module")
def focus(data_dir):
    folder = data_dir / "affy" / "hgfocus"
    return folder, vo.mas5(folder, folder / "HG-Focus.CDF.gz")


def test_real_arrays_equal_affys(focus, assert_equal_to_affy):
    folder, result = focus
    assert_equal_to_affy(sorted(folder.glob("*.CEL.gz")), folder / "HG-Focus.CDF.gz", result)


def test_real_arrays_quality_agrees_with_the_recorded_qc(focus):
    folder, result = focus
    qc = result.qc
    theirs = pd.read_csv(folder / "simpleaffy_qc.tsv", sep="\t", index_col=0).loc[qc.index]
    np.testing.assert_allclose(qc["percent_present"], theirs["percent_present"], rtol=1e-14)
    expected = {
        "scale_factor": theirs["scale_factor"],
        "background_mean": theirs["avg_bg"],
        "background_min": theirs["min_bg"],
        "background_max": theirs["max_bg"],
    }
    for gene in ("actin", "gapdh"):
        for end in "5M":
            expected[f"{gene}_3_{end.lower()}"] = 2 ** theirs[f"log2_{gene}3/{gene}{end}"]
    for name, values in expected.items():
        np.testing.assert_allclose(qc[name], values, rtol=0.01, err_msg=name)
    spikes = qc.filter(like="log2_")
    assert spikes.shape[1] == 4
    np.testing.assert_allclose(2**spikes, 2 ** theirs[spikes.columns], rtol=0.01)
    assert qc["biob_call"].tolist() == theirs["bioB_call"].tolist()
    failed = [f"sample{number:02}" for number in (5, *range(7, 13))]
    assert qc.index[~qc["passed"]].tolist() == failed


def test_neither_threads_nor_company_change_an_array(simulated):
    one, two = (vo.mas5(simulated.cel_files, simulated.cdf, n_jobs=n) for n in (1, 2))
    alone = vo.mas5(simulated.cel_files[3], simulated.cdf)
    pd.testing.assert_frame_equal(one.signal, two.signal, check_exact=True)
    pd.testing.assert_frame_equal(one.signal.iloc[[3]], alone.signal, check_exact=True)


def test_simulated_truth_is_recovered(simulated):
    log2 = vo.mas5(simulated.cel_files, simulated.cdf).log2(keep_failed=True)
    means = log2.groupby(simulated.samples["group"]).mean()
    change = means.loc[1] - means.loc[0]
    changed = simulated.expression.columns[:20]
    assert change[changed].mean() - change.drop(changed).mean() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "rma"}, "engine must be"),
        ({"target": 0}, "target must be"),
        ({"alpha": (0.06, 0.04)}, "alpha must be"),
        ({"gates": {"gapdh": 2}}, "gates can set"),
        ({"gates": {"gapdh_3_5": float("nan")}}, "must be a number"),
        ({"controls": {"actin": "nope"}}, "no control probe sets 'nope_3_at'"),
        ({"chip": "HG-U133A"}, "the CEL files are of 'Simulated'"),
    ],
)
def test_bad_settings_are_refused(simulated, options, message):
    with pytest.raises(ValueError, match=message):
        vo.mas5(simulated.cel_files, simulated.cdf, **options)
