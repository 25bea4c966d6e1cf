"""Commands: knowledge-base changes."""
