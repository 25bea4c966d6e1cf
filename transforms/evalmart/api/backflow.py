"""Backflow from results into sets."""

from evalmart.api.base import WorkspaceBase
from evalmart.warehouse import Transaction


class BackflowApi(WorkspaceBase):
    def _apply_backflow_rules(self, transaction: Transaction) -> None:
        pass
