import pandas as pd
import pytest

from validomics.data.overlap import refuse_shared_ids


@pytest.mark.parametrize(("known", "new"), [([40, 41], [40.0, 7.0]), (["P1", "P2"], ["p1 ", "p3"])])
def test_a_patient_is_known_in_any_spelling(known, new):
    with pytest.raises(ValueError, match="in both"):
        refuse_shared_ids(pd.Index(["a", "b"]), pd.Index(["c", "d"]), known, new)
