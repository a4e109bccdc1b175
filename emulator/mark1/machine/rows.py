"""Where each quantity lies in the arrays that the compiled loops share.

The banks keep their parts' values in one array, `parts`, and their state in another, `rows`, with a
row for each quantity and a column for each part. The row KNOBS holds what a whole bank shares.
"""

from mark1.arrays import Floats

# Both arrays begin with the relays. Add S or A to a row for that bank.
S, A = 0, 6
# FULL is the current that the supply drives through a coil. Currents are shares of the rated one.
ON_LEVEL, OFF_LEVEL, TAU, STUCK, FULL = range(5)
# HIGH is the threshold stage, COIL the current, and ON the contact.
HIGH, COIL, ON, SINCE = range(4)

FALLOFF, COLUMN, RISE_TAU, FALL_TAU, OFFSET, KNOBS, PARTS = range(12, 19)
# Carrier levels: STEADY is where the light would hold a cell, AT_LIGHT where the dark left it, and
# LAST_LIT the level that a fall counts from. DARK_TAU and LIT_TAU are its time constants.
SHADE, LUX, STEADY, AT_LIGHT, CARRIERS, HISTORY, LAST_LIT, DARK_TAU, LIT_TAU = range(10, 19)
SUM, SIGNAL, VOLTS, ROWS = range(19, 23)
# What lasts through a card or a press, and no snapshot holds.
CARRIED = [SHADE, LUX, STEADY, LIT_TAU]
SCRATCH, MORE_SCRATCH = 4, 5
EARLY = MORE_SCRATCH

# fmt: off
(
    AXIS_LUX, SUPPLY, DRIFT_RAD_PER_S, DRIFT_PHASE, DULLING, MANUAL, GRADED, SETTLING_S,
    STEP_VOLTS, SAG, RAIL, LAMP_ON, LAMP_OFF, KNOB_COUNT,
) = range(14)
# fmt: on

# Pots have arrays of their own: planes x R-units in use x sources. Their state begins with the
# FEEDS, CURRENT and LOAD, which are what a pot gives its bus, in steps and nominal summing
# conductances. A plane for each of the weight's variables follows. Their parts have a plane for
# whether it is FREE to move, for its SUMMING resistor and for whether it is CONNECTED, and from
# DRAWN on one for each number that was drawn.
CURRENT, LOAD, POSITION, MOTION = range(4)
FEEDS, VARIABLES = slice(POSITION), slice(POSITION, None)
FREE, SUMMING, CONNECTED, DRAWN = range(4)

# Columns of a list of switchings. CHANGE is 1 or -1, and AMPS is the coil's share at that time.
TIME, UNIT, CHANGE, AMPS = range(4)

# The parts at one instant: rows, pots and lamps. Whoever keeps the pots has them `frozen`.
Moment = tuple[Floats, Floats, int]
