"""Matplotlib figures. Each function returns a `Figure` and leaves pyplot's state alone."""
