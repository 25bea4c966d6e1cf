"""The declarations in `contracts/`, as Polars schemas and pandera checks."""

from evalmart.contracts.model import RUN_KEY, Column, Contract, contract, input_contract, table_names

__all__ = ["RUN_KEY", "Column", "Contract", "contract", "input_contract", "table_names"]
