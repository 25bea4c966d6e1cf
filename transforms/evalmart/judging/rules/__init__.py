"""What can be said of an answer with no model, in columns."""
