"""`mark1 panel`: the front panel in a browser."""

from mark1.api.front_panel import panel
from mark1.cli.front_panel import panel as main

__all__ = ["main", "panel"]
