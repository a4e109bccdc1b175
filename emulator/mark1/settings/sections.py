"""Every key of a model, by section, in the order that a card's light passes through them.

Values, with their standing, are in `models/`. A key that came after the first release also has an
`absent` value, at which its physics vanishes. Stored runs and models that lack the key take that.
"""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from mark1.validation import Schema

MAX_TRIALS = 10_000_000
MAX_SECONDS = 1e7


def key(
    description: str, low: float | None = None, high: float | None = None, absent: Any = ...
) -> Any:
    return Field(absent, description=description, ge=low, le=high)


class Room(Schema):
    temperature_c: float = key("Temperature of the parts", -40, 100)
    trimmed_at_c: float = key("Temperature at which the thresholds were set", -40, 100)


class Lamps(Schema):
    volts: float = key("Supply to the lamps: the dimmer", 0, 1000)
    rated_volts: float = key("Supply at which the S-units were trimmed", 1, 1000)
    illuminance_lx: float = key("Light on the card at the rated supply", 0, 1e6)
    voltage_exponent: float = key("Light goes as the supply to this power", 0.1, 10)
    mains_drift_fraction: float = key("Peak swing of the supply", 0, 0.5)
    mains_period_s: float = key("Period of that swing", 1e-3, MAX_SECONDS)
    mains_samples: int = key(
        "Times in a period that the light on a card follows it; 0 holds it", 0, 10_000, absent=0
    )


class Camera(Schema):
    white_reflectance: float = key("Reflectance of the figure", 0, 1)
    black_reflectance: float = key("Reflectance of the card around it", 0, 1)
    f_number: float = key("Aperture", 0.5, 128)
    magnification_ratio: float = key("Image size over card size", 0, 10)
    transmission_fraction: float = key("Light that the lens passes", 0.001, 1)
    corner_angle_deg: float = key("Angle off the axis at the retina's corners", 0, 70)
    blur_cells: float = key("Standard deviation of the lens's blur", 0, 10)
    glare_fraction: float = key("Light scattered evenly over the retina", 0, 1)
    misplacement_cells: float = key("Standard deviation of a card's position, each way", 0, 10)

    @model_validator(mode="after")
    def _figure_is_brighter(self) -> Self:
        if self.white_reflectance < self.black_reflectance + 0.001:
            raise ValueError("white_reflectance must be above black_reflectance")
        return self


class Cells(Schema):
    rows: int = key("Rows of the retina", 1, 64)
    columns: int = key("Columns of the retina", 1, 64)
    at_10_lx_ohms: float = key("Resistance at 10 lx and 25 C", 1, 1e9)
    gamma: float = key("Slope of log resistance against log light", 0.1, 1.5)
    dark_ohms: float = key("Resistance in the dark", 10, 1e12)
    rise_tau_s: float = key("Time constant towards more light, at 10 lx", 0, 1000)
    fall_tau_s: float = key("Time constant towards less light, at 10 lx", 0, 1000)
    resistance_spread_fraction: float = key("Standard deviation of log resistance", 0, 2)
    gamma_spread_fraction: float = key("Standard deviation of log gamma", 0, 0.2)
    lag_spread_fraction: float = key("Standard deviation of the log time constants", 0, 2)
    resistance_per_c: float = key("Relative rise in resistance with temperature", -0.05, 0.05)
    history_ratio: float = key("Resistance after hours of light over that after dark", 1, 10)
    history_tau_s: float = key("Time constant of the light history", 1e-3, MAX_SECONDS)

    @model_validator(mode="after")
    def _dark_is_darker(self) -> Self:
        if self.dark_ohms <= self.at_10_lx_ohms:
            raise ValueError("dark_ohms must be above at_10_lx_ohms")
        return self


class RelayStage(Schema):
    """A threshold circuit and the relay that it drives."""

    supply_volts: float = key("Supply to the divider or to the cords", 0.1, 1000)
    hysteresis_volts: float = key("Width of the threshold's band", 0, 1000)
    threshold_volts_per_c: float = key("Drift of the threshold with temperature", -1, 1)
    coil_ohms: float = key("Resistance of the relay's coil", 1, 1e6)
    coil_henries: float = key("Inductance of the relay's coil", 0, 1e6)
    coil_spread_fraction: float = key("Standard deviation of log inductance", 0, 1)
    pull_in_fraction: float = key("Share of full current that closes the contact", 0.01, 0.99)
    drop_out_fraction: float = key("Share of full current that lets it open", 0.01, 0.99)

    @model_validator(mode="after")
    def _drops_out_below_pull_in(self) -> Self:
        if self.drop_out_fraction >= self.pull_in_fraction:
            raise ValueError("drop_out_fraction must be below pull_in_fraction")
        return self


class SUnits(RelayStage):
    trim_error_fraction: float = key("Standard deviation of the trimmer's log resistance", 0, 2)


class Plugboard(Schema):
    excitatory_cords: int = key("Excitatory cords to each A-unit", 0, 4096)
    inhibitory_cords: int = key("Inhibitory cords to each A-unit", 0, 4096)
    max_cords_per_s_unit: int = key("Sockets on each S-unit", 1, 1_000_000)
    cord_list: str = key("A cord list (CSV) to plug in; empty draws the cords at random")


class AUnits(RelayStage):
    count: int = key("A-units; 0 puts the pots straight on the S-units", 0, 100_000)
    threshold_cords: int = key("Theta: excitation minus inhibition that fires a unit", -4096, 4096)
    cord_ohms: float = key("Resistor in each cord", 1, 1e9)
    cord_spread_fraction: float = key("Standard deviation of its log resistance", 0, 1)
    load_ohms: float = key("Resistor from the summing node to ground", 1, 1e9)
    threshold_spread_volts: float = key("Standard deviation of the threshold", 0, 1000)
    noise_volts: float = key("Standard deviation of the noise, drawn anew for each card", 0, 1000)


class Motors(Schema):
    speed_spread_fraction: float = key("Standard deviation of log speed", 0, 2)
    asymmetry_fraction: float = key("Up speed minus down speed, over their mean", -1.9, 1.9)
    dead_time_s: float = key("Time from power to the first movement", 0, 1000)
    lag_s: float = key("Time constant of the run up to speed", 0, 1000)
    backlash_deg: float = key("Play between motor and wiper", 0, 360)
    most_drive_ratio: float = key("Most drive over the nominal; 0 for no limit", 0, 1e6, absent=0.0)


class Pots(Schema):
    layout: Literal["per_pair", "per_a_unit"] = key("A pot for each A-R pair, or each A-unit")
    travel_s: float = key("Motor time from end stop to end stop", 1e-6, MAX_SECONDS)
    angle_deg: float = key("Angle from end stop to end stop", 1, 36000)
    supply_volts: float = key("The track runs from minus this to plus this", 0.01, 1000)
    track_ohms: float = key("Resistance of the track", 0, 1e9)
    track_spread_fraction: float = key("Standard deviation of its log resistance", 0, 1)
    wire_turns: int = key("Turns of wire on the track; 0 is a smooth track", 0, 1_000_000)
    linearity_fraction: float = key("Worst departure from a line, over the full range", 0, 0.09)


class RUnits(Schema):
    count: int = key("R-units", 1, 32)
    summing_ohms: float = key("Resistor from each wiper to the bus", 1, 1e9)
    summing_spread_fraction: float = key("Standard deviation of its log resistance", 0, 1)
    load_ohms: float = key("Resistor from the bus to ground", 0.001, 1e9)
    amplifier_gain_ratio: float = key("Gain from the bus to the R-unit's voltage", 1e-6, 1e9)
    offset_volts: float = key("Standard deviation of the amplifier's output offset", 0, 1000)
    rail_volts: float = key("The amplifier's output limit, either way", 0.001, 1e6)
    hysteresis_volts: float = key("Width of the threshold's band", 0, 1000)
    meter_damping_ratio: float = key("Damping of the meter's needle", 0.05, 10)
    meter_rad_per_s: float = key("Natural frequency of the needle", 0.1, 1e6)


class Controls(Schema):
    """Settings of the front panel. They are no imperfections, so an ideal twin keeps them."""

    input: Literal["camera", "switches"] = key("What sets the S-units")
    signals: Literal["binary", "graded"] = key("What S-units give; graded needs no A-units")
    bias: bool = key("One more pot for each R-unit, always connected")
    threshold_steps: float = key("An R-unit's threshold is this many steps...", -1e6, 1e6)
    threshold_volts: float = key("...plus this voltage", -1e6, 1e6)
    value_system: Literal["alpha", "beta", "gamma"] = key("How reinforcement is shared out")
    beta_gain_fraction: float = key("Beta's gain, in steps for each pot of the set", 0, 1)
    decay_fraction: float = key("Share of its value that a pot loses in a pulse", 0, 1)


class Operator(Schema):
    kind: Literal["human", "feeder"] = key("A feeder has no jitter and takes no breaks")
    swap_s: float = key("Dark time between cards", 0, MAX_SECONDS)
    read_after_s: float = key("Card in place to lamps read", 0, MAX_SECONDS)
    reinforce_s: float = key("Time that the key is held", 1e-6, MAX_SECONDS)
    jitter_fraction: float = key("Standard deviation of log swap and wait times", 0, 1)
    key_jitter_fraction: float = key("Standard deviation of log key time", 0, 1)
    break_every_trials: int = key("Trials between breaks; 0 for none", 0, MAX_TRIALS)
    break_s: float = key("Length of a break", 0, MAX_SECONDS)
    error_rate: float = key("Share of trials on which a wrong answer is taught", 0, 1)


class Training(Schema):
    rule: Literal["corrective", "forced", "spontaneous"] = key("When the key is held, and how")
    order: Literal["shuffled", "fixed", "random"] = key("Order of the cards")
    coding: Literal["auto", "unit_per_label", "binary"] = key("How labels go to R-units")
    stop: Literal["trials", "clean_pass", "machine_time"] = key("What ends the training")
    trials: int = key("Trials to run; the most to run if learning stops it", 0, MAX_TRIALS)
    machine_time_s: float = key("No trial starts after this, if machine time stops it", 0, 1e9)
    curve_cards: int = key("Most cards in a sample of the learning curve; 0 for none", 0, 100_000)
    snapshot_every_trials: int = key("Trials between snapshots", 1, MAX_TRIALS)
