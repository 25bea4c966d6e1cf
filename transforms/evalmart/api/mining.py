"""Mining candidate samples."""

from evalmart.api.base import WorkspaceBase


class MiningApi(WorkspaceBase):
    pass
