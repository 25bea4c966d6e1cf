"""Replaces personal values with placeholders such as [PHONE_1]."""

from evalmart.masking.placeholders import PLACEHOLDER, has_placeholder
from evalmart.masking.records import mask, pseudonym

__all__ = ["PLACEHOLDER", "has_placeholder", "mask", "pseudonym"]
