"""A run folder as format 1 wrote it. Every later release must open it, so never make it anew."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import mark1
from mark1.runs import Replay
from mark1.store import RunFolder

STORED = Path(__file__).with_name("format-1")


def stored_column(name):
    with (STORED / "trials.csv").open() as file:
        return [row[name] for row in csv.DictReader(file)]


def test_it_opens_whole():
    result = mark1.load(STORED)
    assert list(result.trials["answer"]) == stored_column("answer")
    assert (result.weights == np.load(STORED / "machine.npz")["weights"]).all()
    assert len(result.setup.events) == 2
    assert len(result.tests) == result.summary["test_cards"] > 0
    assert result.curve["trial"][-1] == 60


@pytest.mark.parametrize("trial", [0, 25, 50])
def test_it_replays_from_the_start_and_from_each_snapshot(trial):
    rows = Replay(RunFolder.open(STORED), trial).advance(60)
    expected = np.array(stored_column("r0_volts")[trial:], float)
    assert rows["r0_volts"] == pytest.approx(expected, abs=2e-6)


def test_its_probe_agrees_with_a_replay():
    stored = mark1.load(STORED).probes["r[0].volts"]
    times = np.linspace(0.0123, 8, 50)
    replayed = mark1.trace(STORED, "r[0].volts")["r[0].volts"]
    assert replayed.at(times) == pytest.approx(stored.at(times), abs=1e-3)


def test_it_resumes_and_starts_another_run(tmp_path):
    folder = Path(shutil.copytree(STORED, tmp_path / "run"))
    for name in ("summary.json", "machine.npz", "snapshots/00000060.npz"):
        (folder / name).unlink()
    weights = mark1.load(STORED).weights
    assert mark1.resume(folder).weights == pytest.approx(weights)
    keys = {"start_from": STORED, "training.trials": 0, "cards.height_cells": 6}
    assert mark1.run("e-vs-x", overrides=keys).weights == pytest.approx(weights)
