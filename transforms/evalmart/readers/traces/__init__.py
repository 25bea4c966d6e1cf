"""Traces: each format is read into one kind of span, and spans are assembled into runs or logs."""
