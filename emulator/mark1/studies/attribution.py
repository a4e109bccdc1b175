"""Which imperfection does the damage: each alone on the ideal twin, and each taken away."""

from collections.abc import Mapping, Sequence
from typing import Any

from mark1.runs import Setup
from mark1.settings import EFFECTS
from mark1.studies.intervals import Estimate, estimate
from mark1.studies.measures import points_text
from mark1.studies.study import Section
from mark1.studies.table import Row, Table

WAYS = ("alone", "without")
ROWS_ALWAYS = 6
Runs = Sequence[Mapping[str, Any]]

_A_LAYER = ("cord_spread", "a_threshold_spread", "a_hysteresis", "a_noise", "a_relay_lag")
# What to change for the effects that no single value switches off.
_KEYS = {
    "lamp_level": ["lamps.volts"],
    "graded_curve": ["controls.signals"],
    "end_stops": ["pots.travel_s", "operator.reinforce_s"],
    "bus_loading": ["r_units.load_ohms"],
    "amplifier_rails": ["r_units.rail_volts"],
    "meter_ballistics": [],
}


def sort_effects(setup: Setup) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The effects that are on: those that may act here, and those that provably cannot."""
    settings, values = setup.settings, setup.settings.values()
    live = {key for event in setup.events for key in event.values or ()}
    idle = {"meter_ballistics"}
    idle |= {
        name
        for name, effect in EFFECTS.items()
        if effect.off and all(values[key] == off for key, off in effect.off.items())
    }
    if settings.lamps.volts == settings.lamps.rated_volts and "lamps.volts" not in live:
        idle.add("lamp_level")
    if settings.controls.signals == "binary":
        idle.add("graded_curve")
    if settings.operator.kind == "feeder" and "operator.kind" not in live:
        idle.add("key_jitter")
    if not settings.a_units.count:
        idle.update(_A_LAYER)
    on = [name for name in EFFECTS if name in settings.effects]
    return tuple(name for name in on if name not in idle), tuple(n for n in on if n in idle)


def changed(analog: Setup, way: str, effect: str) -> Setup:
    setup = analog.ideal_twin() if way == "alone" else analog
    return setup.with_values({f"effects.{effect}": way == "alone"}, "The study")


def weigh(name: str, ideal: Runs, analog: Runs, alone: Runs, without: Runs, taught: bool) -> Row:
    """One effect's row, from runs that are listed seed by seed. A loss is positive throughout.

    Two machines often both end at 100%, so mistakes on the way count as well as accuracy. With
    no teacher there are no mistakes to count.
    """

    def gaps(first: Runs, second: Runs, figure: str) -> list[float]:
        return [one[figure] - other[figure] for one, other in zip(first, second, strict=True)]

    losses = {
        "alone": gaps(ideal, alone, "accuracy"),
        "recovered": gaps(without, analog, "accuracy"),
        "mistakes_alone": gaps(alone, ideal, "mistake_rate"),
        "mistakes_recovered": gaps(analog, without, "mistake_rate"),
    }
    counted = list(losses.values())[: 4 if taught else 2]
    damage = estimate((sum(seed) / len(seed) for seed in zip(*counted, strict=True)), (-1, 1))
    row: Row = {"name": name}
    for column, found in ({"damage": damage} | _estimates(losses)).items():
        row |= {column: found.mean, f"{column}_low": found.low, f"{column}_high": found.high}
    keys = _KEYS.get(name, list(EFFECTS[name].off))
    return row | {
        "within_noise": damage.is_within_noise,
        "description": EFFECTS[name].description,
        "keys": " ".join(keys),
    }


def _estimates(losses: Mapping[str, list[float]]) -> dict[str, Estimate]:
    return {column: estimate(values, (-1, 1)) for column, values in losses.items()}


def has_acted(row: Row) -> bool:
    return any(row[key] for key in ("alone", "recovered", "mistakes_alone", "mistakes_recovered"))


def sections(effects: Table, idle: Sequence[str]) -> list[Section]:
    """The worst few effects and any that stand out from the noise, for people to read."""
    acting = [row for row in effects if has_acted(row)]
    shown = [row for i, row in enumerate(acting) if i < ROWS_ALWAYS or not row["within_noise"]]
    note = (
        "In percentage points. Alone: accuracy that the twin loses to this one effect. Removed: "
        "accuracy that the model regains without it. Mistakes + and -: the same for mistakes in "
        "training. Damage is their mean. Of 20 harmless effects, about one stands out by chance."
    )
    left_out = {
        "within noise": len(acting) - len(shown),
        "that changed nothing": len(effects) - len(acting) - len(idle),
        "that cannot act here": len(idle),
    }
    if any(left_out.values()):
        note += f" Not shown: {', '.join(f'{n} {why}' for why, n in left_out.items() if n)}."
    return [Section("Effects, worst first", Table(map(_in_words, shown)), note)] if shown else []


def _in_words(row: Row) -> Row:
    verdict = "harms" if row["damage"] > 0 else "helps"
    return {
        "Effect": row["name"],
        "Damage": points_text(row["damage"]),
        "95% interval": f"{points_text(row['damage_low'])} to {points_text(row['damage_high'])}",
        "Alone": points_text(row["alone"]),
        "Removed": points_text(row["recovered"]),
        "Mistakes +": points_text(row["mistakes_alone"]),
        "Mistakes -": points_text(row["mistakes_recovered"]),
        "Verdict": "within noise" if row["within_noise"] else verdict,
    }


def findings(effects: Table) -> list[str]:
    if not effects:
        return ["The model has no effect switched on, so there is nothing to attribute."]
    worst = effects[0]
    if worst["damage"] <= 0:
        return ["No single effect does any damage here."]
    amounts = (
        f"Alone it costs {100 * worst['alone']:.1f} points of accuracy, "
        f"and removing it recovers {100 * worst['recovered']:.1f}."
    )
    if worst["within_noise"]:
        return [f"{worst['name']} ranks first, but within noise; more seeds may tell. {amounts}"]
    return [
        f"{worst['name']} does the most damage. {worst['description']}. {amounts}",
        f"To mend it, change {' or '.join(worst['keys'].split())}; a sweep will show how far.",
    ]
