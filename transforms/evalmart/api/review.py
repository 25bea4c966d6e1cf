"""Review by people."""

from evalmart.api.base import WorkspaceBase


class ReviewApi(WorkspaceBase):
    pass
