import validomics as vo
from validomics.cli import main


def test_the_demo_finds_an_easy_a_harder_and_a_hopeless_endpoint(tmp_path, capsys):
    assert main(["demo", "--bootstraps", "10", "-q", "-o", str(tmp_path)]) == 0
    er, grade, nodes = (
        vo.load_study(tmp_path / name / "study.vos").estimate(by="cv")
        for name in ("er", "high_grade", "nodes")
    )
    assert er.estimate > grade.estimate > nodes.estimate
    assert nodes.confidence_interval().low < 0.5 < grade.confidence_interval().low
    assert (
        capsys.readouterr().out.count("Report: ") == len(list(tmp_path.glob("*/report.html"))) == 4
    )
