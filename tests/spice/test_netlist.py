"""`mark1 netlist` as it is used, and what a netlist may and may not hold."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import mark1
from mark1 import InputError
from mark1.runs import Session, prepare
from mark1.spice import circuit, netlist_text, next_trial, solve
from support import program, random_cards

SCENARIO = """
[cells]
rows = 4
columns = 4
[a_units]
count = 10
threshold_cords = 1
[plugboard]
excitatory_cords = 3
inhibitory_cords = 2
[operator]
kind = "feeder"
[training]
trials = 12
rule = "forced"
[[events]]
at_trial = 3
action = "pull_a_units"
parts = [4]
[[events]]
at_s = 40.0
action = "zero_pots"
"""


def stored_run(folder, name="small"):
    (folder / f"{name}.toml").write_text(SCENARIO)
    cards = random_cards(6, shape=(4, 4), lit=0.5)
    return mark1.run(folder / f"{name}.toml", cards=cards, out=folder / "run")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return stored_run(tmp_path_factory.mktemp("netlist"))


def test_the_file_runs_as_it_is_and_prints_the_stored_reading(run, cli):
    assert cli("netlist", run.folder, "--trial", 5, "--out", "t.cir").status == 0
    done = subprocess.run([program("ngspice"), "-b", "t.cir"], capture_output=True, text=True)
    assert done.returncode == 0
    assert not re.search("error|warning", done.stdout + done.stderr, re.IGNORECASE)
    volts, lamp = re.search(r"R-unit 0: (\S+) V, lamp (\w+)", done.stdout).groups()
    assert float(volts) == pytest.approx(run.trial_rows["r0_volts"][5], abs=1e-3)
    assert (lamp == "lit") == bool(run.trial_rows["lamps"][5])
    assert "pots turned" in done.stdout
    assert [path.name for path in Path().iterdir()] == ["t.cir"]


def test_check_reports_and_sets_the_exit_status(run, cli, monkeypatch):
    program("ngspice")
    arguments = ("netlist", run.folder, "--trial", 0, "--out", "t.cir", "--check")
    done = cli(*arguments, "--json")
    assert (done.status, json.loads(done.out)["failures"]) == (0, [])
    monkeypatch.setattr("mark1.spice.agreement.CELL_LIMIT", 1e-9)
    done = cli(*arguments)
    assert done.status == 1
    assert "differ in: cells" in done.out


def test_only_the_card_the_key_and_the_light_vary_with_time(run):
    text = str(mark1.netlist(run.folder, 5))
    parts = [line for line in text.split(".control")[0].splitlines() if line[:1].isalpha()]
    timed = [line.split()[0] for line in parts if re.search(r"(?i)\b(pwl|pulse|sin|time)\b", line)]
    assert timed == ["Vcard", "Vkey", *(f"Vlux{n}" for n in range(16))]
    assert sum(line.startswith("Rcord") for line in parts) == 10 * 5
    assert sum(line.startswith("Lcoil") for line in parts) == 2


def test_an_event_before_the_trial_is_in_it(run):
    assert "Relay a4 is stuck" not in str(mark1.netlist(run.folder, 2))
    assert "Relay a4 is stuck" in str(mark1.netlist(run.folder, 3))


@pytest.mark.parametrize(
    ("trial", "out", "message"),
    [
        (9, "t.cir", "zero_pots at 40 s falls inside trial 9"),
        (12, "t.cir", "has trials 0 to 11"),
        (1, "t.csv", "must end in .cir"),
        (1, "nowhere/t.cir", "there is no folder nowhere"),
    ],
)
def test_what_cannot_be_written_is_refused(run, cli, trial, out, message):
    Path("t.cir").write_text("mine")
    done = cli("netlist", run.folder, "--trial", trial, "--out", out)
    assert done.status == 2
    assert message in done.err
    assert Path("t.cir").read_text() == "mine"


def test_too_large_a_machine_is_refused(run, monkeypatch):
    monkeypatch.setattr(circuit, "MAX_CORDS_AND_POTS", 59)
    with pytest.raises(InputError, match="60 cords and pots"):
        mark1.netlist(run.folder, 0)


def test_too_many_changes_of_light_are_refused(monkeypatch):
    monkeypatch.setattr("mark1.spice.trial.MAX_LIGHT_LEVELS", 4000)
    setup, _ = prepare("e-vs-x", overrides={"lamps.mains_period_s": 0.5})
    with pytest.raises(InputError, match=r"over 10 times.*lamps\.mains_samples"):
        next_trial(Session(setup))


def test_a_scenario_s_name_stays_a_comment(tmp_path):
    text = str(mark1.netlist(stored_run(tmp_path, "a\n.end {x} $y").folder, 0))
    assert text.splitlines()[0] == "* Mark I Perceptron, trial 0 of a_.end _x_ _y on mark1, seed 0"


def test_writing_a_netlist_leaves_the_run_as_it_was():
    setup, _ = prepare("hasty-operator")
    watched, plain = Session(setup), Session(setup)
    netlist_text(next_trial(watched).given)
    assert (watched.advance(20) == plain.advance(20)[1:]).all()


def test_without_ngspice_the_check_says_how_to_get_it(run, monkeypatch):
    written = mark1.netlist(run.folder, 0)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="apt-get install ngspice"):
        written.check()


def test_ngspice_is_stopped_if_it_takes_too_long(run):
    program("ngspice")
    with pytest.raises(TimeoutError, match=r"after 0\.001 s, and was stopped"):
        mark1.netlist(run.folder, 0).check(timeout_s=0.001)


def test_a_netlist_that_ngspice_rejects_is_no_result(run):
    program("ngspice")
    with pytest.raises(OSError, match="ngspice could not solve"):
        solve(str(mark1.netlist(run.folder, 0)).replace(".subckt feed", ".subckt other"))
