"""The server as another program meets it. Every request goes to the one that the test started."""

import importlib.util
import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import mark1
from mark1.frontpanel import app


def line_to(url, **options):
    return connect(url.replace("http", "ws") + "socket", proxy=None, **options)


def wait_for(line, section, condition=lambda _: True):
    while True:
        message = json.loads(line.recv(timeout=60))
        if section in message and condition(message[section]):
            return message[section]


def teach(line):
    for action in ({"do": "press", "key": 1}, {"do": "release"}):
        line.send(json.dumps(action))
    wait_for(line, "frame", lambda frame: frame["trials"] == 1)


@pytest.fixture
def client(served):
    with httpx.Client(base_url=served.url, trust_env=False) as opened:
        yield opened


def test_it_listens_on_loopback_and_answers_only_its_own_page(served, client):
    own = served.url.rstrip("/")
    assert own.startswith("http://127.0.0.1:")
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    for headers in ({"Origin": own}, {"Host": "localhost:9", "Origin": "http://localhost:9"}):
        assert client.get("/", headers=headers).status_code == 200
    for headers in (
        {"Host": "other.example"},
        {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
    ):
        assert client.get("/", headers=headers).status_code == 403
        assert client.post("/picture", headers=headers).status_code == 403
    with (
        pytest.raises(InvalidStatus, match="403"),
        line_to(served.url, origin="http://other.example"),
    ):
        pass
    with line_to(served.url, origin=own) as line:
        assert wait_for(line, "machine")["labels"] == ["circle", "square"]


def test_no_request_names_a_file(served, client):
    Path("mine.toml").write_text('cards = { kind = "shapes" }')
    for path in ("/mine.toml", "/%2e%2e/app.py", "/..%2fapp.py", "/docs", "/openapi.json"):
        assert client.get(path).status_code == 404
    with line_to(served.url) as line:
        line.send(json.dumps({"do": "load", "scenario": "mine.toml"}))
        assert "not on the panel's list" in wait_for(line, "notice")["text"]


def test_a_picture_that_is_too_large_or_is_no_picture_is_refused_in_words(client):
    reply = client.post("/picture", content=bytes(app.MAX_UPLOAD_BYTES + 1))
    assert (reply.status_code, reply.text) == (413, "The picture is over 25 MB. Scale it down.")
    reply = client.post("/picture", content=b"a letter")
    assert reply.status_code == 400
    assert "not an image" in reply.text
    assert "no cards of yours" in client.get("/my-cards.npz").text


def test_bad_messages_get_an_answer_and_leave_the_panel_working(served):
    messages = [
        "",
        "[",
        b"\xff",
        "[" * 5000,
        '{"do": "settle"}',
        '{"do": "deal", "self": 1}',
        '{"do": "load"}',
        '{"do": "press", "key": "1"}',
        '{"do": "press", "key": 2}',
        '{"do": "press", "key": -1}',
        '{"do": "pick", "number": 60}',
        '{"do": "pick", "number": 0, "own": true}',
        '{"do": "draw", "switches": [400], "on": true}',
        '{"do": "turn", "knob": "rate", "value": NaN}',
        '{"do": "probe", "kind": "pot", "index": 512}',
        '{"do": "probe", "kind": "meter", "r": 1}',
        '{"do": "labels", "labels": ["one"]}',
        '{"do": "save"}',
    ]
    with line_to(served.url) as line:
        for message in messages:
            line.send(message)
            assert wait_for(line, "notice")["isError"], message
        teach(line)


def test_a_page_that_closes_lets_go_of_its_key(served):
    with line_to(served.url) as watcher:
        with line_to(served.url) as holder:
            holder.send('{"do": "press", "key": 1}')
            wait_for(holder, "frame", lambda frame: frame["key"] == 1)
        wait_for(watcher, "frame", lambda frame: frame["trials"] == 1)
    assert served.console.machines.session.last["reinforce_s"][0] < 6


def test_teaching_is_saved_before_another_machine_starts_or_else_that_is_refused(served):
    with line_to(served.url) as line:
        teach(line)
        Path("runs").write_text("a file in the way")
        line.send('{"do": "load", "scenario": "e-vs-x"}')
        assert wait_for(line, "notice")["isError"]
        assert served.console.machines.session.by_hand == 1
        Path("runs").unlink()
        line.send('{"do": "restart"}')
        assert "squares-and-circles-1" in wait_for(line, "notice")["text"]
    assert served.console.machines.session.trial == 0
    assert mark1.load("runs/squares-and-circles-1").summary["corrections"] == 1
    assert served.stop() is None


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_command_saves_unsaved_teaching(stop):
    command = [sys.executable, "-m", "mark1", "panel", "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would hand on an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            [url] = (word for word in process.stdout.readline().split() if "http" in word)
            with line_to(url) as line:
                teach(line)
                process.send_signal(stop)
                out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, out, err) == (0, "Saved in runs/squares-and-circles-1\n", "")
    assert mark1.load("runs/squares-and-circles-1").weights.any()


def test_a_busy_port_and_a_missing_extra_are_explained(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, err = cli("panel", "--port", port, "--no-browser")
    assert status == 2
    assert f"Port {port} is in use" in err
    assert "0 to 65535" in cli("panel", "--port", 70000, "--no-browser").err

    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "fastapi" else find(n))
    status, _, err = cli("panel")
    assert status == 2
    assert "needs fastapi" in err
    assert "[panel]" in err
