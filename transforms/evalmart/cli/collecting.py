"""Commands: running the team's agent over a set."""
