"""Running stored trials again, from the nearest snapshot, and checking that they come out alike."""

import numpy as np

from mark1.arrays import Records
from mark1.errors import InputError
from mark1.runs.session import Session
from mark1.runs.training import check_repeatable
from mark1.store.folder import RunFolder

# Another processor or maths library may round a sum differently; a different circuit does more.
VOLTS_TOLERANCE = 1e-6


def stored_trials(folder: RunFolder, needed: int = 0) -> int:
    """How many trials the folder holds, which must include trial `needed`."""
    snapshots = folder.snapshot_trials()
    count: int = folder.summary()["trials"] if folder.is_finished else max(snapshots, default=0)
    if not 0 <= needed < count:
        have = f"trials 0 to {count - 1}" if count else "no trials"
        raise InputError(f"{folder.path} has {have}, so there is no trial {needed}.")
    return count


class Replay:
    """A session that stands just before `trial` of a stored run."""

    def __init__(self, folder: RunFolder, trial: int) -> None:
        check_repeatable(folder)
        self.folder, self.trial_count = folder, stored_trials(folder, trial)
        start = max((at for at in folder.snapshot_trials() if at <= trial), default=0)
        self.session = Session(
            folder.setup, folder.snapshot(start) if start else None, judges=False
        )
        self.advance(trial)

    def advance(self, to_trial: int) -> Records:
        """Replay up to `to_trial`, and return the rows. Any mismatch is refused."""
        first, to_trial = self.session.trial, min(to_trial, self.trial_count)
        rows, stored = self.session.advance(to_trial), self.folder.trials(first, to_trial)
        shared = min(len(rows), len(stored))
        same = np.abs(rows["r0_volts"][:shared] - stored["r0_volts"][:shared]) <= VOLTS_TOLERANCE
        for column in rows.dtype.names or ():
            if column != "r0_volts":
                same &= rows[column][:shared] == stored[column][:shared]
        if not same.all() or len(rows) != len(stored):
            parted = first + int(np.argmin(np.append(same, False)))
            raise InputError(
                f"{self.folder.path}: the replay does not match the stored run at trial {parted}, "
                "so nothing is shown. Use the release that made the run, or run it again."
            )
        return rows
