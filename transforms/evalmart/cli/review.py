"""Commands: review by people."""
