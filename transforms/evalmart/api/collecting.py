"""Running the team's agent over a set."""

from evalmart.api.base import WorkspaceBase


class CollectingApi(WorkspaceBase):
    pass
