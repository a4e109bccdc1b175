"""One trial, in two halves: what a circuit simulator is given, and what the engine made of it."""

from collections.abc import Callable
from dataclasses import dataclass

from mark1.arrays import Floats, Records
from mark1.errors import InputError
from mark1.machine import Machine
from mark1.runs import Replay, Session
from mark1.store import RunFolder


@dataclass(frozen=True)
class Given:
    """All that a netlist is written from. `machine` is as it stood when the trial began."""

    title: str
    machine: Machine
    lux: Floats
    dark_s: float
    wait_s: float
    hold_s: float
    taught: int


@dataclass(frozen=True)
class Trial:
    """`solved` holds the machine at the reading and, if the key was held, at its release."""

    given: Given
    solved: list[Machine]


def stored_trial(folder: RunFolder, number: int) -> Trial:
    replay = Replay(folder, number)
    return next_trial(replay.session, replay.advance)


def next_trial(session: Session, advance: Callable[[int], Records] | None = None) -> Trial:
    """Run the session's next trial, by `advance` if given, and keep both halves of it."""
    machine, number, setup = session.machine, session.trial, session.setup
    if machine.laws.replaced:
        raise InputError(
            f"A netlist cannot hold your own laws: {', '.join(machine.laws.replaced)}."
        )
    session.do_due_events()
    while machine.env.peek() <= machine.now:
        machine.env.step()
    start, events_done = machine.copy(), len(session.progress.events_done)
    solved: list[Machine] = []
    machine.observers.append(lambda seen: solved.append(seen.copy()))
    try:
        (row,) = (advance or session.advance)(number + 1)
    finally:
        machine.observers.pop()
    for index in session.progress.events_done[events_done:]:
        event = setup.events[index]
        raise InputError(
            f"The event {event.action} at {event.at_s:g} s falls inside trial {number}, and a "
            "netlist's parts cannot change as it runs. Choose the trial before or after."
        )
    start.camera.picture = solved[0].camera.picture
    start.a_units.noise_start = solved[0].a_units.noise_start
    given = Given(
        title=f"trial {number} of {setup.title}",
        machine=start,
        lux=solved[0].camera.lux,
        dark_s=float(row["break_s"] + row["swap_s"]),
        wait_s=float(row["read_after_s"]),
        hold_s=float(row["reinforce_s"]),
        taught=int(row["taught"]),
    )
    return Trial(given, solved)
