"""What ships with mark1, and what a model's parameters are."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mark1.settings import DESCRIPTIONS, Name, load_scenario
from mark1.settings.model import unit_of
from mark1.settings.shipped import FOLDERS, read_toml, shipped


def list_shipped() -> dict[str, dict[str, str]]:
    """The shipped scenarios, models and part cards, each with its description."""
    return {
        f"{kind}s": {name: read_toml(path)["description"] for name, path in shipped(kind).items()}
        for kind in sorted(FOLDERS, key=lambda kind: kind != "scenario")
    }


def show(
    model: Name = "mark1", *, overrides: Mapping[str, Any] | None = None
) -> dict[str, dict[str, Any]]:
    """Each parameter of a model by its key: value, unit, status, source and meaning."""
    parameters = load_scenario(None, model, overrides).parameters
    return {
        key: {
            "value": given.value,
            "unit": unit_of(key),
            "status": given.status,
            "source": given.source,
            "meaning": DESCRIPTIONS[key],
            "set_in": Path(given.origin).name,
        }
        for key, given in parameters.items()
    }
