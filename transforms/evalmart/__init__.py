"""Eval sets, trajectory scoring and a release gate for tool-calling RAG agents."""

from importlib import import_module
from typing import TYPE_CHECKING

from evalmart.core.errors import EvalmartError, RefusedError

if TYPE_CHECKING:
    from evalmart.api import Workspace, compare, score

__all__ = ["EvalmartError", "RefusedError", "Workspace", "compare", "score"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `evalmart --help` doesn't wait for Polars and DuckDB.
    if name in __all__:
        return getattr(import_module("evalmart.api"), name)
    raise AttributeError(f"module 'evalmart' has no attribute {name!r}")
