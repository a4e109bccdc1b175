"""Printed commands, pasted into real shells, and output in a narrow encoding."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import PureWindowsPath

import pytest

from mark1 import shell
from mark1.shell import command

EVERYDAY = ["runs/xor-1", "my run", "it's", "r[0].volts", "a=1,2", r"C:\My runs\x", "a&b", "~", "Ж"]
AWKWARD = ["$HOME", "`x`", 'say "no"', "a!b", "%PATH%", r"\\server\x", "my run\\", "it\u2019s $5"]


def received(program, words):
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    line = command(sys.executable, "-c", echo, *words)
    path = shutil.which(program) or pytest.skip(f"needs {program}")
    lead = "& " if program == "pwsh" else ""
    return json.loads(subprocess.check_output([path, "-c", lead + line]))


@pytest.mark.parametrize("program", ["sh", "bash", "pwsh"])
def test_a_shell_gets_the_words_unchanged(program, monkeypatch):
    monkeypatch.setattr(shell, "IS_WINDOWS", program == "pwsh")
    assert received(program, EVERYDAY + AWKWARD) == EVERYDAY + AWKWARD


def test_everyday_words_are_spelt_alike_on_every_system(monkeypatch):
    lines = set()
    for is_windows in (False, True):
        monkeypatch.setattr(shell, "IS_WINDOWS", is_windows)
        lines.add(command(*EVERYDAY, PureWindowsPath(r"-runs\xor-1")))
    (line,) = lines
    assert line.startswith('runs/xor-1 "my run" "it\'s" ')
    assert line.endswith(" ./-runs/xor-1")


@pytest.mark.parametrize(
    ("word", "for_cmd"),
    [("$5", '"$5"'), ("%A%", '""^%"A"^%""'), ('a"b', '"a""b"'), ("a b\\", '"a b\\\\"')],
)
def test_windows_is_also_given_the_spelling_for_cmd(word, for_cmd, monkeypatch):
    monkeypatch.setattr(shell, "IS_WINDOWS", True)
    assert command("mark1", word).endswith(f"  # In cmd: mark1 {for_cmd}")


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["show", "mark1"], 0, "9000 ohm"),
        (["show", "--json"], 0, r'"unit": "\u03a9"'),
        (["show", "é-Ж"], 2, r"'é-\u0416' is neither"),
    ],
)
def test_output_keeps_to_the_encoding_that_it_is_given(arguments, status, text):
    done = subprocess.run(
        [sys.executable, "-m", "mark1", *arguments],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert done.returncode == status
    assert text in done.stdout + done.stderr
