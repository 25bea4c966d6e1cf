"""Other tools' layouts, each turned into records with our own field names."""
