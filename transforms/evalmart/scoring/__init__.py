"""The process rules: pair each run's calls with the steps of its sample, and name the deviations."""

from evalmart.scoring.engine import RULES_VERSION, ProcessScores, score_process
from evalmart.scoring.path_checks import path_problems
from evalmart.scoring.paths import Path, Reference, Rule, Step, parse_paths
from evalmart.scoring.status import call_status

__all__ = [
    "RULES_VERSION",
    "Path",
    "ProcessScores",
    "Reference",
    "Rule",
    "Step",
    "call_status",
    "parse_paths",
    "path_problems",
    "score_process",
]
