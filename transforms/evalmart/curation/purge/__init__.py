"""Removing a value or a loaded file for good, and keeping it from coming back."""
