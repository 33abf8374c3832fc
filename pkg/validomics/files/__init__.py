"""The one path by which tables come in and go out."""

from validomics.base.names import find_column, match_ids, spreadsheet_dates
from validomics.files.cells import parse_numbers
from validomics.files.cohort import Cohort, read_cohort
from validomics.files.dates import parse_dates
from validomics.files.expression import read_expression
from validomics.files.source import read_text
from validomics.files.tables import read_rows, read_samples, read_table

__all__ = [
    "Cohort",
    "find_column",
    "match_ids",
    "parse_dates",
    "parse_numbers",
    "read_cohort",
    "read_expression",
    "read_rows",
    "read_samples",
    "read_table",
    "read_text",
    "spreadsheet_dates",
]
