"""Great Expectations checks on the marts, before a build commits."""

from evalmart.quality.checks import check_marts

__all__ = ["check_marts"]
