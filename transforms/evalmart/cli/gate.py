"""Commands: the release gate."""
