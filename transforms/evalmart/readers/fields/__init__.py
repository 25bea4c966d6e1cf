"""From a table of cells to the fields of a contract: their names, then their types."""
