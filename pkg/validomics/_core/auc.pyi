from validomics.base.inputs import Floats
from validomics.data.labels import Flags

def auc_and_influence(is_positive: Flags, scores: Floats) -> tuple[float, Floats]: ...
