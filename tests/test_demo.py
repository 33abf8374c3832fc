import validomics as vo
from validomics.cli import main


def test_the_demo_shows_classifiers_a_survival_model_and_a_new_patient(tmp_path, capsys):
    assert main(["demo", "-q", "-o", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert printed.count("Report: ") == len(list(tmp_path.glob("*/report.html"))) == 4

    studies = [
        vo.load_study(tmp_path / name / "study.vos") for name in ("er", "high_grade", "nodes")
    ]
    er, grade, nodes = (study.estimate() for study in studies)
    assert er.estimate > grade.estimate > nodes.estimate
    assert nodes.confidence_interval().low < 0.5 < grade.confidence_interval().low
    assert f"\n{studies[0].coefficients().index[0]} " in printed

    outlook = vo.load_study(tmp_path / "prognosis" / "study.vos")
    assert outlook.calibration_check().verdict in printed
    assert outlook.decision_curve().verdict in printed

    cohort = vo.load_gse1992()
    X, clinical = cohort.expression[-1:], cohort.samples[-1:]
    assert X.index[0] not in outlook.folds.index
    assert f"by 36 months: {outlook.predict(X, clinical)['risk_36'].item():.0%}" in printed
