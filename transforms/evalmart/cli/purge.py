"""Commands: removing data for good."""
