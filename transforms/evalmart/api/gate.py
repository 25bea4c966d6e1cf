"""The release gate."""

from evalmart.warehouse import Transaction
from evalmart.api.base import WorkspaceBase


class GateApi(WorkspaceBase):
    def _gate_pending(self, transaction: Transaction) -> list:
        return []

    def _post_verdicts(self) -> None:
        pass


def compare() -> None:
    raise NotImplementedError
