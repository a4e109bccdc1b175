"""Why the machine answered as it did in one trial."""
