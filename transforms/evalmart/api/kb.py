"""Knowledge-base changes."""

from evalmart.api.base import WorkspaceBase


class KbApi(WorkspaceBase):
    pass
