"""Runs the team's agent over a set's questions. Nothing here commits."""
