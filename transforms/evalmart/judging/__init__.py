"""Grades, key points, refusals and faithfulness: by rules, and by a model once one is configured."""

from evalmart.judging.rules.grading import RULES_VERSION, check_answers
from evalmart.judging.rules.refusals import admits_limit, is_refusal
from evalmart.judging.rules.text import normalise

__all__ = ["RULES_VERSION", "admits_limit", "check_answers", "is_refusal", "normalise"]
