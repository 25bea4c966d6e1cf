"""Commands: the incident pool."""
