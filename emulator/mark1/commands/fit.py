"""`mark1 fit`: a part card from a user's measurements."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mark1.commands.options import argument, option, options_of, print_json
from mark1.datasheets.cell_card import cell_account
from mark1.datasheets.cell_fit import RANGES, CellFit, fit_cell
from mark1.datasheets.columns import DIVIDER_OPTIONS, Measurements, Rig, open_measurements
from mark1.datasheets.part_card import Account
from mark1.datasheets.readings import Readings, read_readings
from mark1.datasheets.trains import read_trains
from mark1.datasheets.weight_card import weight_account
from mark1.datasheets.weight_fit import WeightFit, fit_weight
from mark1.errors import InputError
from mark1.files import FIGURE_SUFFIXES, check_output, guarding_inputs, unused, written_whole
from mark1.reports.notebook import Display, Pictured
from mark1.settings import Name, load_scenario
from mark1.shell import command
from mark1.tables import MAX_ROWS
from mark1.validation import validated

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FILES = 24


@dataclass(frozen=True, repr=False)
class _Fitted(Account, Pictured):
    figure_path: Path | None

    def _display(self) -> Display:
        return Display(f"A {self.part} fitted to your readings", self.lines, [self.figure()])

    def __repr__(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True, repr=False)
class Fit(_Fitted, CellFit):
    def figure(self) -> "Figure":
        from mark1.figures.fit_figure import fit_figure

        return fit_figure(self)


@dataclass(frozen=True, repr=False)
class FittedWeight(_Fitted, WeightFit):
    def figure(self) -> "Figure":
        from mark1.figures.weight_fit_figure import weight_fit_figure

        return weight_fit_figure(self)


@guarding_inputs()
def fit(
    files: Name | Iterable[Name],
    *,
    out: Name | None = None,
    lux: float | None = None,
    figure: Name | bool = False,
    columns: Mapping[str, str] | None = None,
    step_at_s: float | None = None,
    off_lux: float = 0.0,
    divider_ohms: float | None = None,
    full_scale: float | None = None,
    cell_side: str | None = None,
) -> Fit | FittedWeight:
    """Fit a cell or a weight to all the CSV `files`, and write it as the part card `out`.

    `lux` and `off_lux` are the lights of steps that have no lux column, and `step_at_s` is when one
    came, if it is not to be found. `figure` names a figure to write, or is True for a new one by
    the card. `columns` says what headers stand for, such as {"CH1": "volts"}. A divider has a fixed
    resistor of `divider_ohms`, a supply that would read `full_scale`, and the cell on its "supply"
    or "ground" side.
    """
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else [*map(Path, files)]
    if not 0 < len(paths) <= MAX_FILES:
        raise InputError(f"{len(paths)} files were given. Give from 1 to {MAX_FILES}, of one part.")
    keys = {"divider_ohms": divider_ohms, "full_scale": full_scale, "cell_side": cell_side}
    step = {"lux": lux, "off_lux": off_lux, "step_at_s": step_at_s}
    stated = {**keys, **step, "columns": dict(columns or {})}
    rig = validated(Rig, stated, lambda key: f"--{key}".replace("_", "-"))
    if len({value is None for value in keys.values()}) > 1:
        raise InputError(f"A divider needs all of {DIVIDER_OPTIONS}.")
    tables = [open_measurements(path, rig) for path in paths]
    for odd in (table for table in tables if table.is_of_weight != tables[0].is_of_weight):
        raise InputError(f"{paths[0]} and {odd.table.path}: fit a cell and a weight one at a time.")
    card = None if out is None else check_output(out, (".toml",))
    figure_path = _figure_path(figure, card or paths[0])
    found: Fit | FittedWeight
    if tables[0].is_of_weight:
        read = [read_trains(table) for table in tables]
        weight = fit_weight([train for own, _ in read for train in own])
        account = weight_account(weight, [note for _, own in read for note in own])
        found = FittedWeight(**vars(weight), **vars(account), figure_path=figure_path)
    else:
        fallback = load_scenario(None, "mark1").parameters
        usual = {key: float(fallback[f"cells.{key}"].value) for key in RANGES}
        cell = fit_cell(_read_all(tables, rig), usual)
        found = Fit(**vars(cell), **vars(cell_account(cell, fallback)), figure_path=figure_path)
    if card:
        with written_whole(card) as scratch:
            scratch.write_text(found.card, "utf-8")
    if figure_path:
        found.save(figure_path)
    return found


def _read_all(tables: list[Measurements], rig: Rig) -> list[Readings]:
    files: list[Readings] = []
    for table in tables:
        files.append(read_readings(table, rig))
        if sum(len(file.ohms) for file in files) > MAX_ROWS:
            raise InputError(
                f"{files[-1].path}: with this file, the readings are over the limit of "
                f"{MAX_ROWS:,} rows in all. Keep every tenth row of the long recordings."
            )
    return files


def _figure_path(figure: Name | bool, beside: Path) -> Path | None:
    if figure is False:
        return None
    if figure is True:
        return unused(beside.with_suffix(".png"))
    return check_output(figure, FIGURE_SUFFIXES)


@options_of(
    fit,
    files=argument(
        list[Path], "CSV...", "A cell against light or time, or a weight against pulses."
    ),
    out=option(Path, "PART.toml", "The part card to write."),
    lux=option(float, "LX", "The light of a step with no lux column."),
    off_lux=option(float, "LX", "The light with its lamp off; else 0."),
    figure=option(Path, "FILE", "The figure; else a new one by the card."),
    columns=option(list[str], "HEADER=UNIT", "What a column holds. Repeatable."),
    step_at_s=option(float, "S", "The time of the step; else it is found."),
    divider_ohms=option(float, "OHMS", "A divider's fixed resistor."),
    full_scale=option(float, "N", "Its supply, in the column's volts or counts."),
    cell_side=option(str, "supply|ground", "What the cell's far leg is on."),
)
def main(out: Path, figure: Path | None = None, as_json: bool = False, **given: Any) -> None:
    """Fit a CdS cell or a weight to your measurements, and write it as a part card."""
    columns = dict(pair.rpartition("=")[::2] for pair in given.pop("columns", ()))
    found = fit(out=out, figure=figure or True, columns=columns, **given)
    if as_json:
        print_json(found.summary | {"part": str(out), "figure": str(found.figure_path)})
        return
    print(f"{found!r}\nWrote {out} and {found.figure_path}.")
    print("Use it with:", command("mark1", "run", "e-vs-x", "--set", f"{found.section}.part={out}"))
