"""A judge that runs on this machine: a multilingual NLI model."""
