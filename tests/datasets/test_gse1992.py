import validomics as vo
from validomics.datasets.gse1992 import EXPRESSION_FILE, SAMPLES_FILE, load_gse1992


def test_cohort_is_complete_and_small():
    cohort = load_gse1992()
    assert cohort.expression.shape == (124, 2006)
    assert cohort.expression.notna().all(axis=None)
    assert cohort.expression.index.equals(cohort.samples.index)
    assert {"DLGAP5", "COL5A2", "PTPRC"} <= set(cohort.expression)
    totals = cohort.samples[["event", "er", "high_grade", "nodes"]].agg(["sum", "count"])
    assert totals.to_numpy().tolist() == [[35, 72, 64, 72], [124, 122, 120, 123]]
    assert EXPRESSION_FILE.stat().st_size + SAMPLES_FILE.stat().st_size < 1e6


def test_er_status_goes_with_the_receptor_gene():
    cohort = load_gse1992()
    er = cohort.samples["er"].dropna()
    assert vo.auc(er, cohort.expression.loc[er.index, "ESR1"]).estimate > 0.85
