"""Candidate samples in a workspace: mining them, deciding on them, and taking them into a set."""

from evalmart.curation.candidates.decisions import accept, merge, turn_down, undo
from evalmart.curation.candidates.mining import mine
from evalmart.curation.candidates.offers import find, picked
from evalmart.curation.candidates.samples import as_samples
from evalmart.curation.candidates.set_paths import draft_set_paths

__all__ = ["accept", "as_samples", "draft_set_paths", "find", "merge", "mine", "picked", "turn_down", "undo"]
