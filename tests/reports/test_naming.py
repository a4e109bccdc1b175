"""A weight that is no pot is not called one."""

import re

import numpy as np
import pytest
from matplotlib.text import Text

import mark1
from mark1.frontpanel import views
from mark1.frontpanel.console import Console
from mark1.frontpanel.lessons import Lessons
from mark1.parts import MotorPot, Weight
from mark1.settings import load_scenario
from mark1.signals import KINDS

MEMISTOR = {"pots.part": "memistor"}
OLD_WORDS = re.compile(r"(?<!\.)\b(?:pot|motor|wiper)s?\b(?![\[.]\w)", re.IGNORECASE)


class Tiring(Weight):
    def level(self):
        return self.position / 2


class Geared(MotorPot):
    def level(self):
        return self.position / 2


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ("memistor", "Memistors"),
        ("soft-bounds", "Soft-bounds weights"),
        (Tiring, "Tiring weights"),
        (Geared, "Pots"),
    ],
)
def test_a_weight_has_its_own_name(part, expected):
    settings = load_scenario(overrides={"pots.part": part}).settings
    assert KINDS["source.on"].title(settings) == f"{expected} on their buses"
    assert settings.words.action("zero_pots").lower() == f"zero {expected.lower()}"
    assert settings.words.action("pull_a_units") == "pull A-units"


def test_a_users_labels_keep_their_words(tmp_path):
    cards = np.eye(400, dtype=np.uint8)[:2].reshape(2, 20, 20) * 255, ["pot", "motor ran"]
    mistaken = MEMISTOR | {"training.trials": 2, "training.rule": "forced"}
    run = mark1.run(cards=cards, overrides=mistaken | {"operator.error_rate": 1}, out=tmp_path)
    words = " ".join(str(mark1.explain(run.folder, trial)) for trial in (0, 1))
    for label in cards[1]:
        assert f"shown {label} (" in words
        assert f"taught {label} by mistake" in words


def test_a_run_of_memistors_is_shown_without_pots_or_motors(tmp_path):
    run = mark1.run("e-vs-x", overrides=MEMISTOR | {"training.trials": 8}, out=tmp_path / "run")
    trial = int(np.flatnonzero(run.trials["reinforce_s"])[-1])
    explanation = mark1.explain(run.folder, trial)
    traces = [mark1.trace(run.folder, names, trial=trial) for names in ([], "pot[0,0].*")]
    figures = [shown.figure() for shown in (run, explanation, *traces)]
    texts = [text.get_text() for figure in figures for text in figure.findobj(Text)]
    # The parameters are described as their keys are.
    report = mark1.report(run.folder).read_text("utf-8").partition("<h2>Parameters")[0]
    words = " ".join([str(explanation), *texts, re.sub("<.*?>", " ", report)])
    assert "of memistors at a stop" in str(run)
    assert "of weights at a stop" not in words
    assert OLD_WORDS.findall(words) == []


def test_the_probes_of_pots_are_drawn_as_those_of_pots():
    run = mark1.run("e-vs-x", overrides={"training.trials": 3}, probes=["pot[0,0].motor"])
    assert run.probes.figure().axes[0].get_ylabel().startswith("Motor drive")


def test_the_panel_names_its_memistors():
    console = Console(Lessons(overrides=MEMISTOR))
    console.probe("pot", 3)
    scope = console.machines.scope.view()
    assert scope["title"] == "Memistor 3, R0"
    assert [trace["title"] for trace in scope["traces"]] == ["Weight", "Drive"]
    assert views.machine_view(console)["words"]["pot"] == "memistor"
