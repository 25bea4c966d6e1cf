"""Backflow: choosing runs of an evaluation, and making samples of them."""
