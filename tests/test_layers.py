"""Imports point one way: from the command line down towards the device laws."""

import ast
from pathlib import Path

import mark1

LAYERS = [
    {"errors", "files", "streams", "validation", "phrases", "shell", "tables"},
    {"devices"},
    {"settings"},
    {"cards"},
    {"machine"},
    {"runs"},
    {"probes", "spice", "parts"},
    {"studies"},
    {"figures"},
    {"reports", "frontpanel"},
    {"api"},
    {"cli", "__init__", "__main__"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}
PACKAGE = Path(mark1.__file__).parent


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_module_imports_from_a_later_layer():
    backwards = []
    for path in PACKAGE.rglob("*.py"):
        own = RANK[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for name in imports(path):
            package, layer = [*name.split("."), "__init__"][:2]
            if package == "mark1" and RANK.get(layer, RANK["__init__"]) > own:
                backwards.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert not backwards


def test_device_laws_know_nothing_of_the_clock():
    used = {name.split(".")[0] for path in PACKAGE.glob("devices/*.py") for name in imports(path)}
    assert "math" in used
    assert "simpy" not in used
