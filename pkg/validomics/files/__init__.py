"""The one path by which tables come in and go out."""

from validomics.files.cohort import Cohort, read_cohort
from validomics.files.expression import read_expression
from validomics.files.names import find_column, match_ids
from validomics.files.tables import read_samples, read_table

__all__ = [
    "Cohort",
    "find_column",
    "match_ids",
    "read_cohort",
    "read_expression",
    "read_samples",
    "read_table",
]
