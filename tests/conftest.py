import signal

import pytest
from hypothesis import HealthCheck, settings

from support import call_cli

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _survive_closed_sockets():
    """Importing vcdvcd makes SIGPIPE fatal, so a write to a tab just closed would end the tests."""
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run `mark1 ARGUMENTS...` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: call_cli(arguments, capsys, monkeypatch)
