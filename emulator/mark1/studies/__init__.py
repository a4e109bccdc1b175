"""Studies: many runs over seeds and settings, and what they show together."""
