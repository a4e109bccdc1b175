"""A whole run: train, sample the curve and keep snapshots on the way, then test."""

import time
from collections.abc import Callable

import numpy as np

from mark1.arrays import Records
from mark1.errors import InputError
from mark1.runs.outcome import Outcome
from mark1.runs.session import Session, first_after
from mark1.runs.summary import (
    CURVE,
    SEEN,
    curve_point,
    curve_trials,
    examine,
    pictures_seen,
    summarise,
)
from mark1.store.folder import RunFolder
from mark1.store.results import TRIAL

# Called now and then with the share of the training that is done.
Report = Callable[[float], None]


def train(
    session: Session,
    folder: RunFolder | None = None,
    report: Report | None = None,
    earlier: tuple[Records, Records] | None = None,
    before_snapshot: Callable[[], None] = lambda: None,
) -> Outcome:
    """Take `session` to its end. `earlier` holds the trials and the curve before its snapshot."""
    began, training = time.perf_counter(), session.setup.settings.training
    rows, curve = earlier or (np.zeros(0, TRIAL), np.zeros(0, CURVE))
    saved: list[Records] = [rows]
    unsaved: list[Records] = [rows[:0]]
    samples, every = curve_trials(session), training.snapshot_every_trials

    def sample() -> Records:
        return np.append(curve, curve_point(session, examine(session, training.curve_cards)))

    if session.trial == 0 and samples and not session.is_finished:
        curve = sample()
    while not session.is_finished:
        if session.do_due_events() and samples:
            curve = sample()
        next_snapshot = (session.trial // every + 1) * every
        next_sample = first_after(session.trial, samples)
        unsaved.append(session.advance(min(next_snapshot, next_sample)))
        is_last = session.is_finished and session.trial not in session.event_trials()
        if session.trial == next_sample and not is_last:
            curve = sample()
        if session.trial == next_snapshot or session.is_finished:
            saved.append(np.concatenate(unsaved))
            del unsaved[1:]
            before_snapshot()
            if folder:
                folder.save(session.snapshot(), saved[-1], curve)
        if report:
            report(_share_done(session))

    # Closing events come after the training, unless there was none.
    if not session.trial:
        session.do_due_events()
    session.test_learning()
    session.do_due_events()
    rows, results = np.concatenate(saved), examine(session)
    saved.clear()
    curve = np.append(curve, curve_point(session, results))
    seen = pictures_seen(session, rows)
    summary = summarise(session, rows, seen, results) | {"wall_time_s": time.perf_counter() - began}
    final, weights = session.snapshot(), session.machine.coasted()
    final.machine[SEEN] = seen
    if folder:
        folder.finish(
            final, rows, {"curve": curve, "tests": results[1], "weights": weights}, summary
        )
    path = folder.path if folder else None
    outcome = Outcome(session.setup, summary, final, weights, curve, rows, results[1], path)
    outcome.machine = session.machine
    return outcome


def resume(folder: RunFolder) -> Outcome:
    """Finish an interrupted run from its last snapshot. A finished one is only read."""
    if folder.is_finished:
        return folder.results(Outcome)
    session, earlier = reopen(folder)
    return train(session, folder, earlier=earlier)


def reopen(folder: RunFolder) -> tuple[Session, tuple[Records, Records] | None]:
    """A session at an interrupted run's last snapshot, and what `train` needs from before it."""
    check_repeatable(folder)
    done = max(folder.snapshot_trials(), default=0)
    if not done:
        return Session(folder.setup), None
    return Session(folder.setup, folder.snapshot(done)), (folder.trials(), folder.curve_at(done))


def check_repeatable(folder: RunFolder) -> None:
    if "parts" in folder.custom:
        folder.check_whole()
    if folder.custom:
        own = " and ".join(folder.own_code)
        raise InputError(
            f"{folder.path}: the run used your own {own}, which a run folder "
            "cannot hold, so it cannot be replayed. Run it again from Python, with probes."
        )


def _share_done(session: Session) -> float:
    training = session.setup.settings.training
    if session.is_finished:
        return 1.0
    if training.stop == "machine_time":
        return session.machine.time_s / training.machine_time_s
    return session.trial / session.last_trial
