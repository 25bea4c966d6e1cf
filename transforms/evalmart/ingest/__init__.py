"""Loading users' files into the source tables."""
