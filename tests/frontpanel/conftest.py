import pytest

import mark1
from frontpanel.visitor import Visitor, chromium


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def served():
    with mark1.panel(port=0, browser=False, wait=False) as panel:
        yield panel


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, served):
    """Open a tab on the panel. No tab may meet an error, or ask for anything from elsewhere."""
    visitors = []

    def new_tab(**options):
        visitors.append(Visitor(browser, served.url, **options))
        return visitors[-1]

    yield new_tab
    for visitor in visitors:
        visitor.page.close()
        assert visitor.faults == []
        assert all(address.startswith(served.url) for address in visitor.requests)
