"""Canonical JSON text, and the fingerprints made from it."""

import hashlib
import json


def canonical_json(value: object) -> str:
    """One spelling per value: sorted keys, no spaces, no escapes, every digit of an integer."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=str)


def fingerprint(*values: object) -> str:
    """A short digest that is the same on every machine and in every release."""
    return hashlib.sha256(canonical_json(values).encode()).hexdigest()[:16]
