"""A plain function for every command. `mark1` itself offers them all."""
