import pytest

import validomics as vo
from tests.cohorts import QUICK, cohort


@pytest.mark.parametrize(("known", "new"), [(40, 40.0), ("P1", "p1 ")])
def test_a_patient_is_known_in_any_spelling(known, new):
    X, y = cohort(80)
    groups = {"groups": [known, *range(100, 139)], "validation_groups": [new, *range(200, 239)]}
    with pytest.raises(ValueError, match="in both"):
        vo.study(X[:40], y[:40], (X[40:], y[40:]), **groups, **QUICK)
