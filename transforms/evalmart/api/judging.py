"""Judging answers with a model."""

from evalmart.api.base import WorkspaceBase


class JudgingApi(WorkspaceBase):
    def _has_judge(self) -> bool:
        return False

    def _judge_pending(self) -> None:
        pass
