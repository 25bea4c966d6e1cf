"""Commands: judging answers with a model."""
