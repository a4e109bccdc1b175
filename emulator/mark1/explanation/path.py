"""One way from a cell to a pot, through the parts that mattered most in a trial."""

from typing import Any, NamedTuple

import numpy as np

from mark1.explanation.findings import Findings
from mark1.machine import Machine
from mark1.machine.a_loops import SIGNAL
from mark1.probes.sampling import Sampler
from mark1.signals import Signal


class Path(NamedTuple):
    """`reasons` says why each part was picked, and `levels` holds thresholds and end stops."""

    signals: list[Signal]
    reasons: list[str]
    levels: dict[str, tuple[float, float]]


def choose_path(found: Findings) -> Path:
    machine = found.machine
    r, why_r = _r_unit(found)
    source, why_source = _source(found, r)
    has_a_units = machine.a_units.count > 0
    cell, why_cell = _cell(found, source) if has_a_units else (source, "")
    place = divmod(cell, machine.settings.cells.columns)
    signals = [Signal("operator.phase"), Signal("cell.lux", place), Signal("cell.ohms", place)]
    signals.append(Signal("s.level" if machine.a_units.is_graded else "s.on", (cell,)))
    signals += [Signal(kind, (source,)) for kind in ("a.volts", "a.on") if has_a_units]
    signals += [Signal(kind, (r,)) for kind in ("r.volts", "r.meter", "r.on")]
    signals += [Signal(kind, (source, r)) for kind in ("pot.motor", "pot.position")]

    relays = {"a.volts": machine.a_units.parts[source], "r.volts": machine.r_units.parts[r]}
    levels = {kind: (float(u["off_level"]), float(u["on_level"])) for kind, u in relays.items()}
    if found.at_stop[r, source]:
        stop = float(np.sign(found.drives[r, source]) * machine.pots.half_travel)
        levels["pot.position"] = stop, stop
    s_units = machine.s_units
    if not (machine.a_units.is_graded or s_units.manual):
        carriers = np.array([s_units.parts["off_level"], s_units.parts["on_level"]])
        with np.errstate(all="ignore"):
            off, on = 1 / machine.cells.siemens(np.maximum(carriers, 0))[:, cell]
        if on > 0:
            levels["cell.ohms"] = float(off), float(on)
    reasons = [f"R{r} {why_r}", f"{'A' if has_a_units else 'S'}{source} {why_source}"]
    return Path(signals, reasons + [f"S{cell} {why_cell}"] * has_a_units, levels)


def _r_unit(found: Findings) -> tuple[int, str]:
    units = found.r_units()
    wrong = [unit for unit in units if found.is_wrong(unit)]
    if wrong:
        worst = max(wrong, key=_clearance)
        return worst["unit"], "was wrong" if len(wrong) == 1 else "was the most wrong"
    nearest = min(units, key=_clearance)
    if not found.has_teacher:
        return nearest["unit"], "answered" if len(units) == 1 else "was nearest its threshold"
    return nearest["unit"], "was right" if len(units) == 1 else "was nearest to being wrong"


def _clearance(unit: dict[str, Any]) -> tuple[float, float]:
    """Buses that are at a rail have the same margin, so their sums decide among them."""
    return abs(unit["margin_volts"]), abs(unit["sum_steps"])


def _source(found: Findings, r: int) -> tuple[int, str]:
    """The source that pushed the bus hardest towards its answer, of those whose motors ran."""
    machine, count = found.machine, len(found.machine.plugboard)
    pots = machine.pots.parts[r, :count]
    signal = machine.a_units.levels[SIGNAL, :count]
    error = signal - found.ideal.a_units.levels[SIGNAL, :count]
    towards = pots["position"] * (1 if found.row["lamps"] >> r & 1 else -1)
    ran = found.drives[r, :count] != 0
    was_misled = (found.ideal_lamps() ^ int(found.row["lamps"])) >> r & 1
    if was_misled and (error * towards).max() > 0:
        source = np.lexsort((error * towards, ran & (error * towards > 0)))[-1]
        return int(source), "differed from the ideal, and swayed the bus"
    source = np.lexsort((signal, signal * towards, signal > 0, ran, pots["fitted"]))[-1]
    if signal[source] * towards[source] > 0:
        return int(source), "pushed the bus hardest that way"
    return int(source), "had its motor run" if ran[source] else "is a unit on that bus"


def _cell(found: Findings, unit: int) -> tuple[int, str]:
    machine, cords = found.machine, found.machine.plugboard[unit]
    is_on = machine.a_units.parts["on"][unit]
    if found.a_causes.get(unit) == "s_units":
        error = machine.s_units.parts["on"] * 1 - found.ideal.s_units.parts["on"]
        return int(np.argmax(cords * error * (1 if is_on else -1))), "misled it"
    if (tipped_by := _tipping_cell(machine, unit)) is not None:
        return tipped_by, "tipped it" if cords[tipped_by] > 0 else "tipped it by letting go"
    lit = found.ideal.s_units.parts["on"]
    cell = int(np.lexsort((cords, lit, cords != 0))[-1])
    return cell, {1: "excites it", -1: "inhibits it", 0: "has no cord to it"}[int(cords[cell])]


def _tipping_cell(machine: Machine, unit: int) -> int | None:
    """The S-unit whose relay alone last took the sum over the threshold, before the unit fired."""
    own, edges = machine.a_units.switchings(), machine.s_units.switchings()
    closed_at = own["time"][(own["unit"] == unit) & (own["change"] > 0)]
    sums = Sampler(machine, np.zeros((0, 2))).a_volts(np.array([unit]))
    is_over = np.append(sums.first, sums.values) > machine.a_units.parts["on_level"][unit]
    rises = sums.times[is_over[1:] & ~is_over[:-1] & (sums.times <= closed_at.max(initial=-1))]
    raises = machine.plugboard[unit][edges["unit"]] * edges["change"] > 0
    cells = edges["unit"][raises & (edges["time"] == rises.max(initial=-1))]
    return int(cells[0]) if len(cells) == 1 else None
