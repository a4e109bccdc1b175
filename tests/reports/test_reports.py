import html
import re
import shlex
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mark1
from mark1.frontpanel.lessons import FIRST_LESSON
from mark1.runs import prepare
from mark1.settings.shipped import shipped
from support import random_cards

SHORT = ["--set", "training.trials=60", "--set", "training.curve_cards=0"]
MARKUP = "<b>$x^$</b>"


def command_in(report, name="first"):
    found = re.search(f'<code id="{name}">(.*?)</code>', Path(report).read_text("utf-8"), re.DOTALL)
    return found and html.unescape(found[1])


def save_own_files():
    images, _ = random_cards(8)
    np.savez("my cards.npz", images=images, labels=[MARKUP, "=1+1"] * 4)
    Path("it's mine.toml").write_text(f'description = "{MARKUP}"\n[pots]\ntravel_s = 0.6')
    return ["it's mine.toml", "--cards", "my cards.npz"]


@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        (["run", "--model", "mark1-1960", "--set", "training.rule=forced"], "trials.csv"),
        (["compare", "--seeds", "2", "--against", "direct"], "runs.csv"),
        (["sweep", "--seeds", "1", "--vary", "training.order=fixed,random"], "runs.csv"),
    ],
)
def test_both_commands_really_repeat_it(cli, arguments, table):
    assert cli(*arguments, *save_own_files(), *SHORT, "--seed", 4, "--out", "first").status == 0
    assert cli("report", "first").status == 0
    page, expected = Path("first/report.html"), Path("first", table).read_bytes()
    assert "<b>" not in page.read_text("utf-8")
    assert cli(*shlex.split(command_in(page))[1:], "--out", "second").status == 0
    assert Path("second", table).read_bytes() == expected

    Path("my cards.npz").unlink()
    repeat = shlex.split(command_in(page.absolute(), "repeat"))[1:]
    Path("elsewhere").mkdir()
    with chdir("elsewhere"):
        for count in (1, 2):
            assert cli(*repeat).status == 0
            assert Path(f"runs/first-again-{count}", table).read_bytes() == expected


def test_a_kept_twin_has_a_command_of_its_own(cli):
    cli("compare", "saturation", "--seeds", 1, *SHORT, "--set", "effects.blur=true", "--out", "c")
    report = mark1.report("c/ideal-seed-0")
    cli(*shlex.split(command_in(report))[1:], "--out", "twin")
    assert Path("twin/trials.csv").read_bytes() == Path("c/ideal-seed-0/trials.csv").read_bytes()


def test_no_command_is_offered_for_arrays_or_own_processes(cli, tmp_path):
    def idle(machine):
        yield machine.wait(1)

    options = {"cards": random_cards(4), "overrides": {"training.trials": 5}}
    arrays = mark1.report(mark1.run(**options, out=tmp_path / "a").folder)
    assert command_in(arrays) is None
    assert command_in(arrays, "repeat")
    custom = mark1.report(mark1.run(**options, processes=[idle], out=tmp_path / "b").folder)
    assert command_in(custom, "repeat") is None
    assert "your own processes" in cli("repeat", tmp_path / "b", "--out", "again").err


def test_a_repeat_has_the_probes_and_the_command_has_no_quotes_in_quotes(cli):
    digits = ["--set", 'cards.letters="10"']
    assert cli("run", "e-vs-x", *SHORT, *digits, "--probe", "r[0].on", "--out", "r").status == 0
    assert "--set \"cards.letters='10'\"" in command_in(mark1.report("r"))
    assert cli("repeat", "r", "--out", "again").status == 0
    first, again = (mark1.load(name).probes["r[0].on"].times for name in ("r", "again"))
    assert np.array_equal(first, again)
    assert "not an empty folder" in cli("repeat", "r", "--out", "again").err


def test_a_report_overwrites_only_what_it_is_told_to(cli):
    cli("run", "e-vs-x", *SHORT, "--out", "r")
    first = mark1.report("r")
    assert mark1.report("r") == first == Path("r/report.html")
    first.write_text("my notes")
    assert mark1.report("r") == Path("r/report.2.html")
    assert first.read_text() == "my notes"
    assert "must end in .html" in cli("report", "r", "--out", "r/run.json").err
    assert "no folder" in cli("report", "r", "--out", "nowhere/r.html").err


def test_no_command_names_a_path_inside_the_install(cli):
    for number, path in enumerate([FIRST_LESSON, shipped("scenario")["and"]]):
        run = mark1.run(path, overrides={"training.trials": 5}, out=f"r{number}")
        assert str(path.parent) not in mark1.report(run.folder).read_text("utf-8")


def test_a_refused_repeat_leaves_no_folder(cli):
    assert cli("repeat", Path(__file__).parents[1] / "runs/format-1", "--jobs", 0).status == 2
    assert cli("repeat", "nothing").status == 2
    assert not [*Path().iterdir()]


def test_a_setup_that_was_altered_claims_no_command():
    setup, _ = prepare("e-vs-x", seed=3)
    assert setup.arguments == ("e-vs-x", "--seed", "3")
    assert replace(setup, events=()).arguments is None
    assert setup.ideal_twin().arguments is None


def test_a_command_in_a_finding_is_code_and_a_users_text_is_not(cli):
    cards = random_cards(8)[0], [f"`{MARKUP}`", "`"] * 4
    keys = {"training.trials": 20, "a_units.noise_volts": 50}
    study = mark1.compare(cards=cards, overrides=keys, seeds=1, jobs=1, out="c")
    for page in (mark1.report("c").read_text("utf-8"), study._repr_html_()):
        findings = "".join(re.findall("<li>.*</li>", page))
        assert "<code>explain</code> shows why" in findings
        assert html.escape(repr(cards[1][0])) in findings
        assert not re.search(r"`\w|<b>", findings)
