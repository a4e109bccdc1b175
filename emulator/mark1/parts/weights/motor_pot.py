"""The Mark I's weight: a wire-wound pot across a split supply, turned by a motor."""

import math

import numpy as np

from mark1.arrays import Floats
from mark1.parts.motor import Motor
from mark1.parts.part import Drawn, Shape, Variable, key, zeroes
from mark1.parts.pen import Pen
from mark1.parts.weight import Weight

# The peak of place * (1 - place^2).
_PEAK_BOW = 2 / (3 * math.sqrt(3))
_AFTER_START_LAGS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3])


class MotorPot(Weight, Motor):
    """`motion` is how long the motor has had power since it last stood still."""

    angle_deg: float = key("Angle from end stop to end stop", 1, 36000)
    track_ohms: float = key("Resistance of the track", 0, 1e9)
    track_spread_fraction: float = key("Standard deviation of its log resistance", 0, 1)
    wire_turns: int = key("Turns of wire on the track; 0 is a smooth track", 0, 1_000_000)
    linearity_fraction: float = key("Worst departure from a line, over the full range", 0, 0.09)

    laws = (*Weight.laws, "full_speed", "run_up", "coast", "turn", "nearest_turn", "taper_error")
    effects = {
        "wire_resolution": zeroes("A wiper moves a turn of wire at a time", "wire_turns"),
        "linearity": zeroes("A track is not wound evenly", "linearity_fraction"),
        "wiper_loading": zeroes("A wiper has source resistance", "track_ohms"),
    }

    # Where the motor's gear stands in its play.
    slack = Variable(in_steps=True)

    @Drawn
    def taper(self, draws: np.random.RandomState, shape: Shape) -> Floats:
        return self.linearity_fraction * draws.uniform(-1, 1, shape)

    @Drawn
    def track_spread(self, draws: np.random.RandomState, shape: Shape) -> Floats:
        return np.exp(self.track_spread_fraction * draws.standard_normal(shape))

    def pulse(self, drive: float, seconds: float) -> None:
        if drive == 0:
            self.turn(self.coast(seconds))
            self.motion *= self.speed != 0
            return
        stuck_s = max(self.dead_time_s - self.motion, 0.0) if self.speed == 0 else 0.0
        final, running_s = self.full_speed(drive), seconds - stuck_s
        self.motion += seconds
        # The gears must see each way by itself, so a run against the drive comes to its end first.
        while running_s > 0:
            is_against, part_s = self.speed * final < 0, running_s
            if is_against:
                part_s = min(part_s, self.lag_s * math.log1p(-self.speed / final))
            self.turn(self.run_up(final, part_s))
            running_s -= part_s
            if running_s > 0:
                self.speed = 0.0

    def turn(self, run_s: float) -> None:
        """Pass the motor's run through the gears' play, and a clutch that slips at the stops."""
        half_play = self.half_travel * self.backlash_deg / self.angle_deg
        wanted = min(max(self.slack, -half_play), half_play) + run_s / self.step_s
        self.slack = min(max(wanted, -half_play), half_play)
        self.position = min(max(self.position + (wanted - self.slack), -self.stop), self.stop)

    def level(self) -> float:
        touched = self.nearest_turn()
        return touched + self.half_travel * self.taper_error(self.place(touched))

    def ohms(self) -> float:
        """The two parts of the track, in parallel."""
        place = self.place(self.nearest_turn())
        return self.track_ohms * self.track_spread * (1 - place * place) / 4

    def nearest_turn(self) -> float:
        """The position of the turn of wire that the wiper touches. One lies at the centre."""
        if not self.wire_turns:
            return self.position
        pitch = 2 * self.half_travel / self.wire_turns
        return min(max(float(np.rint(self.position / pitch)) * pitch, -self.stop), self.stop)

    def place(self, position: float) -> float:
        """From -1 at one end of the track to 1 at the other."""
        return min(max(position / self.half_travel, -1.0), 1.0)

    def taper_error(self, place: float) -> float:
        """What an uneven winding adds to `place`: at most `taper` of the full range."""
        return 2 / _PEAK_BOW * self.taper * place * (1 - place * place)

    def bends_s(self) -> Floats:
        return np.asarray(self.dead_time_s + self.lag_s * _AFTER_START_LAGS)

    def grains(self) -> int:
        return self.wire_turns

    def spice(self, moves: bool, has_stops: bool) -> str:
        at, turns = "V(shaft)" if moves else "position", self.wire_turns / 2
        at = f"floor({at}/half_travel*{turns}+0.5)/{turns}" if turns else f"{at}/half_travel"
        on_track, ohms = f"min(max({at},-1),1)", f"{self.track_ohms}*track_spread"
        track = """
        * The turn of wire under the wiper, from -1 to 1, and the bow of an uneven winding.
        .func wound(x) {x+taper*sqrt(27)*x*(1-x*x)}"""
        if not (self.track_ohms and has_stops):
            track += f"""
            * With no resistance or no stops a pot cannot be built, so this is its Thevenin source.
            Bat at 0 V={on_track}"""
            beyond = "" if has_stops else f"+{at}-V(at)"
            level = f"(wound(V(at)){beyond})*half_travel"
            track += self.spice_output(level, f"{ohms}*(1-V(at)*V(at))/4")
        elif moves:
            track += f"""
            Bat at 0 V=wound({on_track})
            Bupper top wiper I=V(top,wiper)/({ohms}*(1-V(at))/2+1m)
            Blower wiper bottom I=V(wiper,bottom)/({ohms}*(1+V(at))/2+1m)"""
        else:
            track += f"""
            Rupper top wiper {{{ohms}*(1-wound({on_track}))/2+1m}}
            Rlower wiper bottom {{{ohms}*(1+wound({on_track}))/2+1m}}"""
        play = f"half_travel*{self.backlash_deg / self.angle_deg}"
        gears = f"""
        * Gears, with charge for angle: the motor takes up the play, and the rest turns the shaft.
        Bgears 0 gear I=V(spin)/step_s
        Cplay gear 0 1
        Bteeth gear shaft I=100k*(V(gear)-min(max(V(gear),-{play}),{play}))
        .ic V(gear)={{slack}}"""
        return track + (self.spice_motor() + gears) * moves

    def schematic(self, pen: Pen) -> None:
        self.schematic_motor(pen)
        pen.supply((4, 1.5), "+{supply_volts}")
        pen.symbol("Resistor", (4, 1.5), (4, -1.5))
        pen.supply((4, -1.5), "\N{MINUS SIGN}{supply_volts}", -1)
        pen.text((3.55, 0.3), "{track_ohms}", align="right")
        pen.link((1.5, -1.2), (5.2, -1.2), (5.2, -0.5))
        # The wiper is drawn at the nearest of eleven places.
        bounds = [-math.inf, *np.linspace(-0.9, 0.9, 10), math.inf]
        for y, low, high in zip(np.linspace(-0.5, 0.5, 11), bounds, bounds[1:], strict=False):
            with pen.when("pot.travel", low, high):
                pen.wire((5.8, 0), (5.8, y), (4.3, y), arrow="->")
                pen.link((5.2, -0.5), (5.2, y))
        pen.wire((5.8, 0), (8, 0))
        self.schematic_state(pen)
        turns = "{wire_turns} of wire" if self.wire_turns else "A smooth track"
        pen.note(f"{turns}, {{angle_deg}} in all")
