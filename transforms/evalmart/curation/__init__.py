"""Keeping eval sets good: backflow, candidates, review, knowledge changes, incidents and purging."""
