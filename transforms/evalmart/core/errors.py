"""The errors that a user may see, and the exit status of each outcome."""

from collections.abc import Iterable
from enum import IntEnum


class ExitStatus(IntEnum):
    DONE = 0
    GATE_BLOCKED = 1
    REFUSED = 2
    GATE_UNDECIDED = 3
    INPUT_SET_ASIDE = 4
    FAULT = 5


class EvalmartError(Exception):
    """Its message is complete: the command line prints it with no traceback."""

    exit_status = ExitStatus.FAULT

    def __init__(self, summary: str, problems: Iterable[str] = ()) -> None:
        self.summary = summary
        self.problems = list(problems)
        super().__init__("\n  ".join([summary, *self.problems]))


class RefusedError(EvalmartError):
    """A bad call or refused input. Nothing was changed."""

    exit_status = ExitStatus.REFUSED


class UnreadableFileError(RefusedError):
    """A whole file can't be read. The message gives the cause and the fix, without the file's name."""


class ContractError(EvalmartError):
    """Our own output broke its contract, so it was not committed."""


class QualityError(EvalmartError):
    """A blocking quality check failed, so the build was not committed."""


class DamageError(EvalmartError):
    """A stored file is missing, or is not what was committed."""
