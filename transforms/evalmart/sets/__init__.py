"""Eval sets: drafts, published versions, and the samples in them."""
