"""The netlist's cells and trimmers, and the graded signals that are taken from them."""

import itertools

import numpy as np

from mark1.arrays import Floats
from mark1.spice.text import EDGE_S, INSTANT_S, Lines, assigned, call, heading, number
from mark1.spice.trial import Given


def retina(given: Given) -> Lines:
    cells, drawn, state = given.settings.cells, given.drawn, given.state
    yield from heading(
        "Retina",
        "Each cell and its trimmer divide the supply; cellN is the junction. Cells are numbered "
        "along the rows. luxN is the light, less the share that light history takes.",
    )
    yield ".param " + assigned(
        dark_ohms=cells.dark_ohms,
        rise_traps=cells.rise_trap_fraction,
        fall_traps=cells.fall_trap_fraction,
    )
    yield f"Vretina retina 0 {number(given.settings.s_units.supply_volts)}"
    siemens = _lit_siemens(given, given.settings.room.temperature_c) * ~state["cells.dead"]
    for n, (trimmer, levels) in enumerate(zip(trimmers(given), _felt_lux(given).T, strict=True)):
        if state["cells.dead"][n]:
            yield f"* Cell {n} is dead."
        yield f"Vlux{n} lux{n} 0 {_stepping(given, [0, *levels])}"
        yield call(
            f"cell{n}",
            f"retina cell{n} lux{n}",
            "cds_cell",
            lit_siemens=siemens[n],
            slope=cells.gamma * drawn.cell_gamma[n],
            rise_tau=max(cells.rise_tau_s * drawn.cell_lag[n], INSTANT_S),
            fall_tau=max(cells.fall_tau_s * drawn.cell_lag[n], INSTANT_S),
            u0=state["cells.carriers"][n],
            last0=state["cells.last_lit"][n],
        )
        yield f"Rtrim{n} cell{n} 0 {number(trimmer)}"


def graded_signals(given: Given) -> Lines:
    yield "* signalN scales the supply of those pots: 0 for the black card, 1 for the white."
    plain = np.array([_trimming_lux(given, shade) for shade in (0, 1)])
    is_curved = "graded_curve" in given.settings.effects
    if is_curved:
        plain = given.settings.s_units.supply_volts / (1 + _ohms(given, plain) / trimmers(given))
    for n, (black, white) in enumerate(plain.T):
        lux = "0" if given.state["cells.dead"][n] else f"10*V(xcell{n}.u)*V(xcell{n}.u)"
        level, span = f"V(cell{n})" if is_curved else lux, number(max(white - black, 1e-30))
        signal = f"V(a{n})*max(({level}-{number(black)})/{span},0)"
        yield f"Bsignal{n} signal{n} 0 V={0 if given.state['a_units.pulled'][n] else signal}"


def _stepping(given: Given, levels: list[float]) -> str:
    """A source that goes on to the next of `levels` at each change of light."""
    steps = [
        f"{time:.6f} {number(old)} {time + EDGE_S:.7f} {number(new)}"
        for time, (old, new) in zip(given.light, itertools.pairwise(levels), strict=True)
    ]
    return "PWL(" + "\n+ ".join(steps) + ")"


def _felt_lux(given: Given) -> Floats:
    """Changes of light x cells. History dulls each level of light as it stood when that began."""
    cells, history = given.settings.cells, given.state["cells.history"]
    felt, since_s, lux = [], 0.0, np.zeros_like(history)
    for time_s, new_lux in given.light.items():
        settled = np.minimum(lux / 10, 1)
        history = settled + (history - settled) * np.exp((since_s - time_s) / cells.history_tau_s)
        since_s, lux = time_s, new_lux
        felt.append(lux * (1 - history * (1 - cells.history_ratio ** (-1 / cells.gamma))))
    return np.array(felt)


def trimmers(given: Given) -> Floats:
    """In ohms: each matches its cell with a mid-grey card in, but for its error."""
    return _ohms(given, _trimming_lux(given, 0.5)) * given.drawn.trimmer_ohms


def _ohms(given: Given, lux: Floats) -> Floats:
    """Sound, rested cells in steady light, on the day of the trimming."""
    cells, lit = given.settings.cells, _lit_siemens(given, given.settings.room.trimmed_at_c)
    return 1 / (1 / cells.dark_ohms + lit * (lux / 10) ** (cells.gamma * given.drawn.cell_gamma))


def _lit_siemens(given: Given, celsius: float) -> Floats:
    """What 10 lx adds to each cell's dark conductance."""
    cells = given.settings.cells
    factors: Floats = given.drawn.cell_ohms * np.exp(cells.resistance_per_c * (celsius - 25))
    return (1 / cells.at_10_lx_ohms - 1 / cells.dark_ohms) / factors


def _trimming_lux(given: Given, shade: float) -> Floats:
    """The light from a plain card, from 0 for black to 1 for white, on the day of the trimming."""
    lamps, camera, shape = given.settings.lamps, given.settings.camera, given.settings.shape
    lux = lamps.illuminance_lx * camera.transmission_fraction
    lux *= shade * camera.white_reflectance + (1 - shade) * camera.black_reflectance
    lux /= (2 * camera.f_number * (1 + camera.magnification_ratio)) ** 2
    if "lamp_level" not in given.settings.effects:
        lux *= (lamps.volts / lamps.rated_volts) ** lamps.voltage_exponent
    tangent_per_cell = np.tan(np.radians(camera.corner_angle_deg)) / (np.hypot(*shape) / 2)
    off_axis = np.hypot(*(np.indices(shape).reshape(2, -1).T - (np.array(shape) - 1) / 2).T)
    return np.asarray(lux * np.cos(np.arctan(off_axis * tangent_per_cell)) ** 4)
