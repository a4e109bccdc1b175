"""The front panel's function. Those of the other commands are in `mark1.commands`."""
