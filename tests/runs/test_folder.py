"""Run folders: what they hold, how they are taken up, and what is refused."""

import csv
import errno
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import mark1
from mark1.runs import Outcome, Replay, Session, prepare, train
from mark1.runs.training import resume
from mark1.store import RunFolder, layout
from support import random_cards

EVENTFUL = """
[cards]
kind = "letters"
positions = "every"
[operator]
swap_s = 0.05
read_after_s = 0.04
[training]
trials = 250
curve_cards = 10
snapshot_every_trials = 50
[[events]]
at_trial = 50
action = "pull_cords"
fraction = 0.1
[[events]]
at_s = 14.01
action = "set"
values = { room.temperature_c = 40, operator.reinforce_s = 0.3 }
[[events]]
at_trial = 150
action = "wait"
wait_s = 100
[[events]]
at_trial = 170
action = "change_deck"
cards = { kind = "letters", positions = "random", height_cells = 16 }
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("stored")
    (root / "eventful.toml").write_text(EVENTFUL)
    setup, _ = prepare(root / "eventful.toml")
    return train(Session(setup), RunFolder.create(root / "run", setup))


@pytest.fixture
def folder(stored, tmp_path):
    return Path(shutil.copytree(stored.folder, tmp_path / "run"))


def assert_same(one, other):
    for table in ("trial_rows", "test_rows", "curve", "weights", "plugboard"):
        assert np.array_equal(getattr(one, table), getattr(other, table)), table
    assert one.summary | {"wall_time_s": 0} == other.summary | {"wall_time_s": 0}


def test_a_folder_gives_back_the_whole_run_and_all_that_repeats_it(stored):
    opened = RunFolder.open(stored.folder)
    assert_same(opened.results(Outcome), stored)
    assert_same(train(Session(opened.setup)), stored)
    with (stored.folder / "trials.csv").open() as file:
        assert [row["answer"] for row in csv.DictReader(file)] == list(stored.trials["answer"])


@pytest.mark.parametrize("writes", range(1, 8))
def test_a_run_resumes_exactly_after_the_disk_fills_at_any_write(
    stored, writes, tmp_path, monkeypatch
):
    folder, replace, done = RunFolder.create(tmp_path / "run", stored.setup), Path.replace, []

    def fill_up(scratch, target):
        done.append(target)
        if len(done) == writes:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(scratch, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fill_up)
        with pytest.raises(OSError, match="No space"):
            train(Session(stored.setup), folder)
    assert_same(resume(RunFolder.open(folder.path)), stored)
    assert_same(RunFolder.open(folder.path).results(Outcome), stored)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_run_resumes_exactly_after_a_signal(how, tmp_path):
    keys = {"training.trials": 40_000, "training.curve_cards": 10, "operator.error_rate": 0.02}
    settings = [f"--set={key}={value}" for key, value in keys.items()]
    command = [sys.executable, "-m", "mark1", "run", "e-vs-x", "--out", "run", *settings]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (tmp_path / "run/snapshots/00002000.npz").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(how)
        said = process.stderr.read()
    if how == signal.SIGINT:
        assert process.returncode == 130
        assert "mark1 resume run" in said
        assert "Traceback" not in said
    with pytest.raises(mark1.InputError, match="did not finish"):
        mark1.load(tmp_path / "run")
    assert_same(resume(RunFolder.open(tmp_path / "run")), mark1.run("e-vs-x", overrides=keys))


@pytest.mark.parametrize("trial", [0, 49, 50, 151, 249])
def test_any_trial_replays(stored, trial):
    replay = Replay(RunFolder.open(stored.folder), trial)
    assert (replay.advance(250) == stored.trial_rows[trial:]).all()


def test_a_replay_that_differs_is_refused(folder):
    opened = RunFolder.open(folder)
    snapshot, rows, curve = opened.snapshot(100), opened.trials(50, 100), opened.curve_at(100)
    snapshot.machine["pots.position"] *= 0.9
    opened.save(snapshot, rows, curve)
    with pytest.raises(mark1.InputError, match="does not match the stored run at trial 10"):
        Replay(opened, 120)


def test_a_run_with_a_users_process_is_not_replayed(tmp_path):
    def idle(machine):
        yield machine.wait(1)

    mark1.run("e-vs-x", processes=[idle], out=tmp_path / "run", overrides={"training.trials": 5})
    with pytest.raises(mark1.InputError, match="your own processes"):
        Replay(RunFolder.open(tmp_path / "run"), 0)


def edit_header(folder, change):
    header = json.loads((folder / "run.json").read_text())
    change(header)
    (folder / "run.json").write_text(json.dumps(header))


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def unknown_compression(path):
    data = bytearray(path.read_bytes())
    data[data.rindex(b"PK\x01\x02") + 10] ^= 1
    path.write_bytes(data)


def swap_text(path, old, new):
    path.write_text(path.read_text().replace(old, new))


DAMAGE = {
    "machine.npz is damaged: it cannot": lambda f: unknown_compression(f / "machine.npz"),
    "summary.json is damaged: it cannot": lambda f: swap_text(f / "summary.json", "motor", "rotor"),
    "run.json is damaged: it cannot": lambda f: (f / "run.json").write_text("[" * 100_000),
    "later release": lambda f: edit_header(f, lambda h: h.update(format_version=2)),
    "changed after the run": lambda f: edit_header(f, lambda h: h["setup"].update(seed=1)),
    "run.json is damaged": lambda f: cut_short(f / "run.json"),
    "inputs.npz is damaged": lambda f: cut_short(f / "inputs.npz"),
    "machine.npz is damaged": lambda f: (f / "machine.npz").write_text("not arrays"),
    "summary.json is damaged": lambda f: (f / "summary.json").write_text("[]"),
    "00000100.npz is damaged: it is missing": lambda f: (f / "snapshots/00000100.npz").unlink(),
    "00000250.npz is damaged: it is missing": lambda f: (f / "snapshots/00000250.npz").unlink(),
    "belongs to another run": lambda f: layout.write_arrays(f / "machine.npz", {}),
    "is not a run folder": lambda f: (f / "run.json").unlink(),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_a_damaged_or_later_folder_is_refused(folder, words):
    DAMAGE[words](folder)
    with pytest.raises(mark1.InputError, match=words):
        mark1.load(folder)


def test_a_label_is_no_formula_in_the_trial_table(tmp_path):
    cards = random_cards(2)[0], ["=1+1", "$\\frac$ <b>"]
    mark1.run(cards=cards, out=tmp_path / "run", overrides={"training.trials": 4})
    with (tmp_path / "run/trials.csv").open() as file:
        assert {row["label"] for row in csv.DictReader(file)} == {"'=1+1", "$\\frac$ <b>"}
