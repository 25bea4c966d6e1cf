"""The Python API, and the only place that commits. Each area of `Workspace` has a module here."""

from evalmart.api.backflow import BackflowApi
from evalmart.api.collecting import CollectingApi
from evalmart.api.gate import GateApi, compare
from evalmart.api.incidents import IncidentsApi
from evalmart.api.judging import JudgingApi
from evalmart.api.kb import KbApi
from evalmart.api.loading import LoadingApi
from evalmart.api.maintenance import MaintenanceApi
from evalmart.api.mining import MiningApi
from evalmart.api.purge import PurgeApi
from evalmart.api.querying import QueryingApi
from evalmart.api.report import ReportApi
from evalmart.api.review import ReviewApi
from evalmart.api.schedule import ScheduleApi
from evalmart.api.scoring import score
from evalmart.api.sets import SetsApi

__all__ = ["Workspace", "compare", "score"]


class Workspace(
    ScheduleApi,
    PurgeApi,
    CollectingApi,
    BackflowApi,
    GateApi,
    ReportApi,
    JudgingApi,
    MiningApi,
    ReviewApi,
    KbApi,
    IncidentsApi,
    MaintenanceApi,
    SetsApi,
    LoadingApi,
    QueryingApi,
):
    """A folder of eval sets, runs and marts. It does what the command line does.

    `Workspace.init(path)` makes one. `now` fixes the time that changes are recorded at.
    """
