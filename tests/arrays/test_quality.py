import numpy as np
import pandas as pd
import pytest

import validomics as vo
from validomics.arrays import quality
from validomics.arrays.quality import Controls, Gates
from validomics.arrays.simulation import random_layout, write_cdf, write_cel
from validomics.cli import main


def test_a_value_on_a_gate_fails_it():
    measures = pd.DataFrame(
        [[30.1, 2.9, 2.9, 1.29], [30, 3, 3, 1.3], [50, 1, np.nan, 2]], columns=list(quality.LABELS)
    )
    judged = quality.judge(measures, Gates())
    assert judged["passed"].tolist() == [True, False, False]
    assert judged.at[1, "reason"].startswith("percent present is 30, not above 30; scale factor")
    assert judged.at[1, "reason"].count(";") == 3
    assert judged.at[2, "reason"] == "GAPDH 3′/5′ is 2, not below 1.3"
    assert quality.judge(measures, Gates(None, None, None, None))["passed"].all()


@pytest.mark.parametrize(
    ("chip", "alpha", "actin", "biob"),
    [
        ("HG-U133_Plus_2", 0.05, "AFFX-HSAC07/X00351_3_at", "AFFX-r2-Ec-bioB-3_at"),
        ("HG-U133A_2", 0.05, "AFFX-HSAC07/X00351_3_at", "AFFX-r2-Ec-bioB-3_at"),
        ("HG_U95Av2", 0.04, "AFFX-HSAC07/X00351_3_at", "AFFX-BioB-3_at"),
        ("Mouse430_2", 0.05, "AFFX-b-ActinMur/M12481_3_at", "AFFX-r2-Ec-bioB-3_at"),
        ("Test3", 0.04, None, "AFFX-r2-Ec-bioB-3_at"),
    ],
)
def test_known_chips_have_their_own_controls(chip, alpha, actin, biob):
    stems = ["HSAC07/X00351", "HUMGAPDH/M33197", "b-ActinMur/M12481", "GapdhMur/M32599"]
    names = [f"AFFX-{stem}_{end}_at" for stem in stems for end in "35M"]
    names += ["AFFX-BioB-3_at", "AFFX-r2-Ec-bioB-3_at"]
    roles = quality.chip_controls(chip, pd.Index(names), Controls())
    assert (roles.get("actin_3"), roles["spike_in_1"]) == (actin, biob)
    assert quality.chip_alpha(chip)[0] == alpha


def test_detection_thresholds_follow_the_chip():
    newer = "Rat230_2 Mouse430A_2 MOE430A MOE430B ATH1-121501 RAE230A RAE230B HG-U133A_tag Celegans"
    newer += " Poplar Porcine Rhesus Soybean Vitis_Vinifera Yeast_2 Zebrafish"
    older = "HG-Focus HG_U95B MG_U74Av2 RG_U34A YG_S98 DrosGenome1 Mu11KsubA"
    assert set(map(quality.chip_alpha, newer.split())) == {(0.05, 0.065)}
    assert set(map(quality.chip_alpha, older.split())) == {(0.04, 0.06)}


def test_gates_move_and_the_target_does_not_matter(needs_r, simulated):
    usual = vo.mas5(simulated.cel_files, simulated.cdf)
    assert usual.qc["passed"].tolist() == (~simulated.samples["degraded"]).tolist()
    assert len(usual.log2()) == 11
    lenient = vo.mas5(
        simulated.cel_files, simulated.cdf, target=50, gates={"actin_3_5": 20, "gapdh_3_5": None}
    )
    assert lenient.qc["passed"].all()
    pd.testing.assert_frame_equal(lenient.qc.iloc[:, 2:], usual.qc.iloc[:, 2:])
    pd.testing.assert_frame_equal(lenient.signal * 10, usual.signal)
    strict = vo.mas5(simulated.cel_files, simulated.cdf, alpha=(0.001, 0.01))
    expected = np.select([usual.pvalues < 0.001, usual.pvalues < 0.01], ["P", "M"], "A")
    np.testing.assert_array_equal(strict.calls, expected)


def test_an_unknown_chip_says_what_it_skipped_until_controls_are_named(needs_r, tmp_path):
    rng = np.random.default_rng(0)
    layout = random_layout(["g_3_at", "g_M_at", "g_5_at", "x", "y"], np.full(5, 11), rng)
    write_cdf(tmp_path / "Simulated.CDF", layout)
    write_cel(tmp_path / "<i>$a$.CEL", rng.lognormal(6, 1, layout.size))
    unknown = vo.mas5(tmp_path, tmp_path / "Simulated.CDF")
    assert "without the β-actin 3′/5′ and GAPDH 3′/5′ gates" in unknown.verdict()
    unknown.write_report(tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "&lt;i&gt;$a$" in page and "<i>" not in page

    controls = Controls(actin="g", gapdh=["x", "y"], spike_ins="x")
    named = vo.mas5(tmp_path, tmp_path / "Simulated.CDF", controls=controls)
    qc, signal = named.qc.iloc[0], named.signal.iloc[0]
    assert qc["actin_3_m"] == signal["g_3_at"] / signal["g_M_at"]
    assert qc["gapdh_3_5"] == signal["x"] / signal["y"]
    assert qc["biob_call"] == named.calls["x"].iloc[0]
    assert not named.notes


def test_the_command_writes_what_a_study_reads(needs_r, simulated, tmp_path, capsys):
    (tmp_path / "bad.CEL").touch()
    out = tmp_path / "out"
    words = ["mas5", *simulated.cel_files, str(tmp_path / "bad.CEL"), "--cdf", simulated.cdf]
    words += ["-q", "-o", str(out)]
    assert main(words) == 0
    printed = capsys.readouterr().out
    assert "array12 failed: β-actin" in printed and "bad.CEL was skipped" in printed
    expected = vo.mas5(simulated.cel_files, simulated.cdf).log2()
    written = vo.read_expression(out / "expression.csv")
    assert written.shape == expected.shape
    np.testing.assert_allclose(written.loc[expected.index, expected.columns], expected, atol=2e-6)
    assert pd.read_csv(out / "expression_failed.csv", index_col=0).columns.tolist() == ["array12"]
    qc = pd.read_csv(out / "qc.csv", index_col=0)
    assert qc.index[~qc["passed"]].tolist() == ["array12", "bad"]

    assert main(words) == 2
    assert main([*words, "--overwrite", "--max-actin", "off", "--max-gapdh", "20"]) == 0
    assert len(vo.read_expression(out / "expression.csv")) == 12
    assert not (out / "expression_failed.csv").exists()
