"""Backflow from results into sets."""

from evalmart.warehouse import Transaction
from evalmart.api.base import WorkspaceBase


class BackflowApi(WorkspaceBase):
    def _apply_backflow_rules(self, transaction: Transaction) -> None:
        pass
