"""Values laid over one another: a model, what extends it, its parts, a scenario, `--set`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mark1.errors import InputError, brief
from mark1.settings.effects import EFFECTS
from mark1.settings.model import NEEDED, SECTIONS, Settings, check_key, check_switch
from mark1.settings.shipped import find, lower_keys, read_toml, shipped, title, user_path
from mark1.validation import respelt

STATUSES = ("documented", "borrowed", "calibrated", "assumed")
MAX_DEPTH = 30


class Parameter(NamedTuple):
    """A value, its standing, and the file or option that gave it."""

    value: Any
    status: str
    source: str
    origin: str


Parameters = dict[str, Parameter]


def model_parameters(path: Path, chain: tuple[Path, ...] = ()) -> Parameters:
    """All that a model or part card sets, what it extends included."""
    if path.resolve() in chain or len(chain) > MAX_DEPTH:
        loop = " > ".join(step.name for step in (*chain, path))
        raise InputError(
            f"{title(path)}: extends itself ({loop}). Extend a shipped model, such as mark1."
        )
    chain = (*chain, path.resolve())
    table, origin = read_toml(path), title(path)
    table.pop("description", None)
    base: Parameters = {}
    if "extends" in table:
        parent = find("model", table.pop("extends"), path.parent, f"{origin}: extends")
        base = model_parameters(parent, chain)
    return base | layer(dotted(table, origin), origin, path.parent, chain)


def dotted(table: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Sections' keys as `section.key`; keys that are dotted already stay so."""
    flat: dict[str, Any] = {}
    for name, value in lower_keys(dict(table), origin).items():
        if isinstance(value, dict) and "." not in name:
            flat |= {f"{name}.{key}": inner for key, inner in lower_keys(value, origin).items()}
        else:
            flat[name] = value
    return flat


def layer(
    values: Mapping[str, Any], origin: str, folder: Path, chain: tuple[Path, ...] = ()
) -> Parameters:
    """One file's or one command's values. What stands for many keys goes under the single ones."""
    broad: Parameters = {}
    single: Parameters = {}
    for key, written in values.items():
        place = f"{origin}: {key}"
        section, _, last = key.partition(".")
        if last == "part" and section in SECTIONS:
            card = find("part", written, folder, place)
            if not (part := model_parameters(card, chain)):
                raise InputError(f"{place}: {title(card)} sets no key. Is it the right file?")
            broad |= part
            continue
        parameter = _parameter(written, place, origin)
        if key == "effects.all":
            check_switch(parameter.value, place)
            broad |= {f"effects.{name}": parameter for name in EFFECTS}
            continue
        check_key(key, place)
        single[key] = parameter._replace(value=_plain(key, parameter.value, folder))
    # Asking for a number of trials, or for a time, asks to stop there.
    for stop, key in (("machine_time", "training.machine_time_s"), ("trials", "training.trials")):
        if key in single and "training.stop" not in single:
            single["training.stop"] = single[key]._replace(value=stop)
    return broad | single


def settle(parameters: Parameters, model: str) -> tuple[Settings, Parameters]:
    """The checked settings, and the parameters as they finally stand."""
    missing = [key for key in NEEDED if key not in parameters]
    if missing:
        raise InputError(
            f"{model}: {missing[0]} is missing ({len(missing)} keys in all). "
            'Start the file with extends = "mark1", or give every key.'
        )
    parameters = parameters | _more_sockets(parameters)

    def where(key: str) -> str:
        return f"{parameters[key].origin if key in parameters else model}: {key}"

    values = {key: given.value for key, given in parameters.items()}
    settings = Settings.from_values(values, where, _chosen(parameters))
    on = Parameter(True, "assumed", "Every effect is on unless it is switched off", model)
    final = {}
    for key, value in settings.values().items():
        given = parameters.get(key, on if key.startswith("effects.") else absent(value))
        final[key] = given._replace(value=value)
    return settings, final


def absent(value: Any) -> Parameter:
    """A key that a model or a stored run lacks, since it was written before there was one."""
    return Parameter(value, "assumed", "Not given, so its physics is left out", "mark1.toml")


def _chosen(parameters: Parameters) -> list[str]:
    """Keys from `--set`, then from the user's files, then from a shipped scenario."""
    ranks = {path.name: 3 for path in (*shipped("model").values(), *shipped("part").values())}
    ranks |= {path.name: 2 for path in shipped("scenario").values()} | {"--set": 0}
    rank = {key: ranks.get(given.origin, 1) for key, given in parameters.items()}
    return sorted((key for key in rank if rank[key] < 3), key=rank.__getitem__)


def _parameter(written: Any, place: str, origin: str) -> Parameter:
    if not isinstance(written, dict):
        return Parameter(written, "assumed", f"Set by {Path(origin).name}", origin)
    entry = lower_keys(written, place)
    status = str(entry.get("status", "assumed")).lower()
    if "value" not in entry or entry.keys() - {"value", "status", "source"}:
        raise InputError(
            f"{place} = {brief(written)}: give a plain value, or "
            '{ value = ..., status = "...", source = "..." }.'
        )
    if status not in STATUSES:
        raise InputError(f"{place} has status {status!r}. Choose from: {', '.join(STATUSES)}.")
    source = str(entry.get("source", f"Set by {Path(origin).name}"))
    return Parameter(entry["value"], status, source, origin)


def _plain(key: str, value: Any, folder: Path) -> Any:
    section, _, last = key.partition(".")
    if key == "plugboard.cord_list":
        return str(user_path(str(value), folder).absolute()) if value else ""
    return respelt(SECTIONS[section], last, value) if section in SECTIONS else value


def _more_sockets(parameters: Parameters) -> Parameters:
    """Give a larger machine the Mark I's share of spare sockets, unless the limit was chosen."""
    limit = parameters["plugboard.max_cords_per_s_unit"]
    cords = "plugboard.excitatory_cords", "plugboard.inhibitory_cords"
    sizes = [parameters[k].value for k in ("a_units.count", *cords, "cells.rows", "cells.columns")]
    count, plus, minus, rows, columns = sizes
    sane = all(isinstance(size, int) and 0 <= size <= 1e6 for size in sizes) and rows * columns
    if limit.origin != "mark1.toml" or not sane or not isinstance(limit.value, int):
        return {}
    mark1_mean = 512 * 20 / 400
    needed = math.ceil(limit.value * count * (plus + minus) / (rows * columns) / mark1_mean)
    if needed <= limit.value:
        return {}
    source = f"Raised from {limit.value} in proportion to the number of cords"
    raised = Parameter(min(needed, 1_000_000), "assumed", source, limit.origin)
    return {"plugboard.max_cords_per_s_unit": raised}
