"""Changes to the knowledge base, and the samples that they touch."""
