import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mark1
from mark1.commands import SUMMARIES
from support import random_cards

SHORT = ("--set", "training.trials=30")


def test_run_reports_at_a_glance_and_keeps_a_figure(cli):
    done = cli("run", "e-vs-x")
    assert (done.status, done.err) == (0, "")
    assert "Learned in" in done.out
    assert "100% right on 126 cards, all seen in training" in done.out
    assert np.asarray(Image.open("runs/e-vs-x-1/run.png")).std() > 0


def test_json_is_the_summary_that_python_gives(cli):
    images, labels = random_cards(20)
    np.savez("train.npz", images=images[:14], labels=labels[:14])
    np.savez("test.npz", images=images[14:].astype(float), labels=labels[14:])
    done = cli("run", "--cards=train.npz", "--test-cards=test.npz", "--seed=2", "--json", *SHORT)
    printed = json.loads(done.out)
    summary = mark1.run(
        cards="train.npz", test_cards="test.npz", seed=2, overrides={"training.trials": 30}
    ).summary
    del summary["wall_time_s"]
    assert printed["wall_time_s"] > 0
    assert summary.items() <= printed.items()
    assert (printed["trials"], printed["test_cards"], printed["test_cards_seen"]) == (30, 6, 0)


def test_keys_of_the_cards_apply_to_a_users_own(cli):
    images, labels = random_cards(20)
    np.savez("mine.npz", images=images, labels=labels)
    keys = ("--set", "cards.hold_out_fraction=0.2", *SHORT)
    printed = json.loads(cli("run", "e-vs-x", "--cards=mine.npz", "--json", *keys).out)
    assert (printed["test_cards"], printed["test_cards_seen"]) == (4, 0)
    refused = cli("run", "--cards=mine.npz", "--set=cards.count=3")
    assert "cards.count is not a known key" in refused.err


def test_an_earlier_run_is_never_overwritten(cli):
    assert "e-vs-x-1" in cli("run", "e-vs-x", *SHORT).out
    assert "e-vs-x-2" in cli("run", "e-vs-x", *SHORT).out
    before = Path("runs/e-vs-x-1/summary.json").read_bytes()
    refused = cli("run", "e-vs-x", "--out", "runs/e-vs-x-1")
    assert refused.status == 2
    assert "not an empty folder" in refused.err
    assert Path("runs/e-vs-x-1/summary.json").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("e-vs-x --set operator.swap=1", "Did you mean operator.swap_s"),
        ("e-vs-x --set operator.swap_s=-1", "operator.swap_s = -1"),
        ("e-vs-x --set pots.travel_s=nan", "pots.travel_s = nan"),
        ("e-vs-x --set training.order=sorted", "'shuffled', 'fixed' or 'random'"),
        ("e-vs-x --set training.trials", "write KEY=VALUE"),
        ("e-vs-x --seed -1", "seed = -1"),
        ("e-vs-x --model loop.toml", "loop.toml: extends itself"),
        ("e-vs-x --test-cards other.npz", "other.npz: no training card has the label '0'"),
        ("--cards empty.npz", "empty.npz: the deck is empty"),
        ("e-vs-y", "Did you mean e-vs-x?"),
        ("", "There are no cards"),
    ],
)
def test_bad_input_gets_one_message_and_status_2_and_leaves_no_folder(cli, arguments, words):
    Path("loop.toml").write_text('extends = "loop.toml"')
    np.savez("empty.npz", images=np.zeros((0, 20, 20)), labels=np.zeros(0))
    np.savez("other.npz", images=random_cards(2)[0], labels=[0, 1])
    done = cli("run", *arguments.split(), "--json")
    assert (done.status, done.out) == (2, "")
    assert words in done.err
    assert done.err.count("\n") == 1
    assert not Path("runs").exists()


def test_list_and_show(cli):
    listed = cli("list").out
    assert all(f"  {name} " in listed for name in ("e-vs-x", "dim-light", "mark1-1960", "norp12"))
    line = next(line for line in cli("show", "mark1").out.splitlines() if "pots.travel_s" in line)
    assert line.split()[1:6] == ["12", "s", "borrowed", "Alps", "RK168:"]
    assert json.loads(cli("show", "ideal", "--json").out)["effects.backlash"]["value"] is False


def test_help_needs_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mark1", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    heavy = {"numpy", "numba", "matplotlib", "pydantic", "fastapi", "distributed"}
    assert "mark1.cli" in done.stderr.split()
    assert not heavy & set(done.stderr.split())


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_command_has_help(cli, name):
    done = cli(name, "--help")
    assert done.status == 0
    assert done.out.startswith(f"Usage: mark1 {name} ")
    assert len(done.out.split("\n\n")) >= 3


def test_options_take_their_defaults_from_the_function(cli):
    assert "[default: 10]" in cli("compare", "--help").out
    assert "[default: 5]" in cli("sweep", "--help").out
    assert "Missing option '--trial'" in cli("explain", "anywhere").err
    assert "Missing option '--out'" in cli("curves").err


def test_type_checkers_see_the_names_that_python_does():
    declared = re.findall(r"from (\S+) import (\w+) as", Path(mark1.__file__).read_text("utf-8"))
    assert sorted(name for _, name in declared) == dir(mark1)
    for module, name in declared:
        assert getattr(mark1, name) is getattr(importlib.import_module(module), name)
