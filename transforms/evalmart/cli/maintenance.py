"""Commands: verifying and rebuilding a workspace."""
