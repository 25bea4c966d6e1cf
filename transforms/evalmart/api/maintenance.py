"""Verifying and rebuilding a workspace."""

from evalmart.api.base import WorkspaceBase


class MaintenanceApi(WorkspaceBase):
    pass
