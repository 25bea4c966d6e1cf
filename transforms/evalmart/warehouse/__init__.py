"""Immutable Parquet files under one atomically replaced manifest."""

from evalmart.warehouse.snapshot import Snapshot
from evalmart.warehouse.transaction import Transaction, open_transaction

__all__ = ["Snapshot", "Transaction", "open_transaction"]
