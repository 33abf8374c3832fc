from validomics.inputs import Floats
from validomics.outcomes import Flags

def auc_and_influence(is_positive: Flags, scores: Floats) -> tuple[float, Floats]: ...
