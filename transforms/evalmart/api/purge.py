"""Removing data for good."""

from evalmart.api.base import WorkspaceBase


class PurgeApi(WorkspaceBase):
    pass
