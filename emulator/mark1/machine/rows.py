"""Where each quantity lies in the arrays that the compiled loops share.

A loop is called for every card, and each array that it is handed costs time. So the banks keep
their parts' values in one array, `parts`, and their state in another, `rows`, with a row for each
quantity and a column for each part. Its row KNOBS holds what all parts of a bank share.
"""

from mark1.arrays import Floats

# Both arrays begin with the relays. Add S or A to a row for that bank.
S, A = 0, 6
ON_LEVEL, OFF_LEVEL, TAU, STUCK, PULL_IN, DROP_OUT = range(6)
# HIGH is the threshold stage, COIL the share of full current, and ON the contact.
HIGH, COIL, ON, SINCE = range(4)

FALLOFF, COLUMN, RISE_TAU, FALL_TAU, OFFSET, KNOBS, PARTS = range(12, 19)
# Carrier levels: STEADY is where the light would hold a cell, and AT_LIGHT where the dark left it.
# POWERED is the time for which a source's motors have had their present drive.
SHADE, LUX, STEADY, AT_LIGHT, CARRIERS, HISTORY, SUM, SIGNAL, POWERED, VOLTS, ROWS = range(10, 21)
# What lasts through a card or a press, and no snapshot holds.
CARRIED = [SHADE, LUX, STEADY, POWERED]
SCRATCH, MORE_SCRATCH = 4, 5
EARLY = MORE_SCRATCH
# Scratch for the A stages, in rows that are filled in only after their flips are known.
OFF_QUANTA, ON_QUANTA = A + SINCE, A + COIL

# fmt: off
(
    AXIS_LUX, SUPPLY, EXPONENT, DRIFT, DRIFT_RAD_PER_S, DRIFT_PHASE, BLACK, WHITE, BLUR, GLARE,
    DULLING, HISTORY_TAU, MANUAL, GRADED, SETTLING_S,
    STEP_S, HALF_TRAVEL, STOP, PLAY, PITCH, ASYMMETRY, DEAD_TIME, LAG,
    STEP_VOLTS, SAG, RAIL, LAMP_ON, LAMP_OFF, KNOB_COUNT,
) = range(29)
# fmt: on

# Pots have arrays of their own: planes x R-units in use x sources. Positions are in nominal steps,
# and resistances in nominal summing resistors. CURRENT and LOAD are what a wiper gives its bus.
POSITION, SLACK, CURRENT, LOAD, POT_PLANES = range(5)
SPEED, LINEARITY, TRACK, SUMMING, CONNECTED = range(5)

# The plugboard is an array of whole numbers. Cords are sorted by cell, and those of cell i run from
# FIRST_CORD[i] to FIRST_CORD[i + 1]. Each adds its QUANTA to its unit's TOTAL, which is scratch.
FIRST_CORD, CORD_UNIT, QUANTA, TOTAL = range(4)

# Columns of a list of switchings. CHANGE is 1 or -1, and AMPS is the coil's share at that time.
TIME, UNIT, CHANGE, AMPS = range(4)

# All that the parts hold at one instant: rows, pots and lamps. Pots are never changed in place.
Moment = tuple[Floats, Floats, int]
