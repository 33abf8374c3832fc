from .annotation import identifier_table as identifier_table
from .containers import Experiment as Experiment
from .containers import to_expression_set as to_expression_set
from .containers import to_pandas as to_pandas
from .containers import to_summarized_experiment as to_summarized_experiment
from .session import MissingRError as MissingRError
from .session import RError as RError
