"""The incident pool."""

from evalmart.api.base import WorkspaceBase


class IncidentsApi(WorkspaceBase):
    pass
