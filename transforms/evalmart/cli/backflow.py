"""Commands: backflow from results into sets."""
