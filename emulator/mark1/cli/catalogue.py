"""`mark1 list` and `mark1 show`."""

import itertools
import json
from typing import Annotated

import typer

import mark1
from mark1.cli.options import Json, Set, overrides, print_json


def list_shipped(as_json: Json = False) -> None:
    """List the shipped scenarios, models and part cards."""
    shipped = mark1.list_shipped()
    if as_json:
        print_json(shipped)
        return
    width = max(len(name) for names in shipped.values() for name in names)
    for kind, descriptions in shipped.items():
        print(kind.capitalize())
        for name, description in descriptions.items():
            print(f"  {name:{width}}  {description}")


def show(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A shipped name, or a file.")] = (
        "mark1"
    ),
    assignments: Set = None,
    as_json: Json = False,
) -> None:
    """Show a model's parameters, each with its unit, status and source."""
    parameters = mark1.show(model, overrides=overrides(assignments))
    if as_json:
        print_json(parameters)
        return
    width = max(map(len, parameters))
    for section, keys in itertools.groupby(parameters, lambda key: key.partition(".")[0]):
        for key in keys:
            given = parameters[key]
            value = given["value"]
            text = f"{value:g}" if isinstance(value, float) else json.dumps(value)
            amount = f"{text} {given['unit']}"
            standing = f"{given['status']:10}  {given['source']}"
            note = given["meaning"] if section == "effects" else standing
            print(f"{key:{width}}  {amount:14}  {note}")
        print()
