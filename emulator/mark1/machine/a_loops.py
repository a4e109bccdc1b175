"""The A-units' compiled loops: where each unit ends an interval, and how it got there."""

import numpy as np
from numpy.typing import NDArray

from mark1.devices.compiling import in_loops
from mark1.devices.threshold import is_high
from mark1.machine.bank import Floats, Records
from mark1.machine.relays import remember, run_coil

Indices = NDArray[np.uint32]

# Rows of `AUnits.levels`: the sum now and at the interval's start, 1 where the contact is closed,
# and the signal that the contact passes.
SUM, SUM_BEFORE, CLOSED, SIGNAL = range(4)


def settle(
    units: Records,
    levels: Floats,
    s_units: Records,
    first_cord: Indices,
    cords: Records,
    noise: Floats,
    noise_start: int,
    may_skip: bool,
) -> int:
    """Bring the sums to the interval's end. Return how many units are left for `resolve`."""
    sums = levels[SUM]
    for index in range(len(units)):
        levels[SUM_BEFORE, index], sums[index] = sums[index], 0.0
    for cell in range(len(s_units)):
        if s_units[cell].on:
            for index in range(first_cord[cell], first_cord[cell + 1]):
                sums[cords[index].unit] += cords[index].volts
    unresolved = 0
    for index in range(len(units)):
        unit = units[index]
        remember(unit)
        volts = sums[index] + noise[np.uint64(noise_start + index)]
        unit.high = unit.on = volts > unit.on_level
        unit.coil = levels[CLOSED, index] = levels[SIGNAL, index] = 1.0 * unit.on
        unit.unresolved = (unit.on != (volts > unit.off_level)) | unit.stuck | (not may_skip)
        unresolved += unit.unresolved
    return unresolved


def resolve(
    units: Records,
    levels: Floats,
    s_edges: Records,
    s_edge_count: int,
    first_cord: Indices,
    cords: Records,
    noise: Floats,
    noise_start: int,
    span_s: float,
    queue: Records,
    inboxes: Indices,
    arrivals: Records,
    edges: Records,
) -> int:
    """Follow each unresolved unit through the interval, cord by cord. Return the count of edges."""
    queued = 0
    for index in range(s_edge_count):
        cell = s_edges[index].unit
        for cord in range(first_cord[cell], first_cord[cell + 1]):
            if units[cords[cord].unit].unresolved:
                queue[queued] = s_edges[index]
                queued += 1
                break
    sort_by_time(queue, queued)

    # Each unit has a stretch of `arrivals` to itself, which fills in the order of time.
    first, end = inboxes[0], inboxes[1]
    for index in range(len(units)):
        end[index] = first[index]
    for index in range(queued):
        time, cell, change = queue[index].time, queue[index].unit, queue[index].change
        for cord in range(first_cord[cell], first_cord[cell + 1]):
            slot = end[cords[cord].unit]
            arrivals[slot].time, arrivals[slot].volts = time, change * cords[cord].volts
            end[cords[cord].unit] = slot + 1

    count = 0
    for index in range(len(units)):
        unit = units[index]
        if not unit.unresolved:
            continue
        unit.coil, unit.high, unit.on = unit.coil_before, unit.high_before, unit.on_before
        total, hum = levels[SUM_BEFORE, index], noise[noise_start + index]
        time = since = 0.0
        for slot in range(first[index], end[index] + 1):
            # Cords that change at one instant all count before the threshold circuit responds.
            is_last = slot == end[index]
            flips = is_high(unit.high, total + hum, unit.off_level, unit.on_level) != unit.high
            if flips and (is_last or arrivals[slot].time > time):
                count += run_coil(unit, index, since, time, edges[count])
                unit.high, since = not unit.high, time
            if not is_last:
                time = arrivals[slot].time
                total += arrivals[slot].volts
        count += run_coil(unit, index, since, span_s, edges[count])
        levels[CLOSED, index] = levels[SIGNAL, index] = 1.0 * unit.on
    return count


@in_loops
def sort_by_time(edges: Records, count: int) -> None:
    """Shell's sort, in place, with the last record as scratch. NumPy's compiles seconds slower."""
    scratch = len(edges) - 1
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for index in range(gap, count):
            edges[scratch] = edges[index]
            place = index
            while place >= gap and edges[place - gap].time > edges[scratch].time:
                edges[place] = edges[place - gap]
                place -= gap
            edges[place] = edges[scratch]
        gap //= 3
