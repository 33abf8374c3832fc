from .session import MissingRError as MissingRError
from .session import RError as RError
