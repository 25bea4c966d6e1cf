"""Eval sets, trajectory scoring and a release gate for tool-calling RAG agents."""
