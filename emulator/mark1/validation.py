"""Schemas for what users write, with pydantic's errors turned into one plain message."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from mark1.errors import InputError, brief, did_you_mean


class Schema(BaseModel):
    """A frozen table of keys that refuses unknown keys, NaN and values of another type."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        strict=True,
        defer_build=True,
    )


S = TypeVar("S", bound=Schema)


def validated(schema: type[S], table: Mapping[str, Any], where: Callable[[str], str]) -> S:
    """`table` as a `schema`. `where(key)` names a key's place: "my.toml: pots.travel_s"."""
    try:
        return schema.model_validate(dict(table))
    except ValidationError as error:
        # A misspelt key also makes the right one go missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [str(step) for step in fault["loc"]]
    key = next((step for step in path if step in schema.model_fields), path[0] if path else "")
    place = where(key)
    if fault["type"] == "extra_forbidden":
        raise InputError(f"{place} is not a known key. {did_you_mean(key, schema.model_fields)}")
    if fault["type"] == "missing":
        raise InputError(f"{place} is missing. Add it.")
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not path:
        raise InputError(f"{place.rstrip('.')}: {reason}.")
    raise InputError(f"{place} = {brief(fault['input'])}: {reason}.")
