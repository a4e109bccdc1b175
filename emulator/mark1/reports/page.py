"""From a report's contents to HTML. Jinja escapes all text, and figures are inlined."""

import base64
import functools
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version

import jinja2
import matplotlib as mpl
from matplotlib.figure import Figure

from mark1.figures.style import figure_bytes
from mark1.reports.contents import Contents
from mark1.settings.layers import STATUSES
from mark1.studies.study import Study
from mark1.studies.table import ROWS_SHOWN

PAGE_DPI, NOTEBOOK_DPI = 170, 90
MOST_ROWS = 400


def page_html(contents: Contents) -> str:
    counts = Counter(parameter.status for parameter in contents.parameters)
    return _template("report.html").render(
        contents._asdict(),
        pictures=_pictures(contents.figures, PAGE_DPI),
        standings={status: counts[status] for status in STATUSES},
        most_rows=MOST_ROWS,
        release=version("mark1-perceptron"),
    )


def notebook_html(study: Study, figures: Mapping[str, Figure]) -> str:
    return _template("notebook.html").render(
        title=study.title,
        findings=study.findings(),
        commands=study.commands(),
        sections=study.sections(),
        pictures=_pictures(figures, NOTEBOOK_DPI),
        most_rows=ROWS_SHOWN,
    )


def _pictures(figures: Mapping[str, Figure], dpi: int) -> list[tuple[str, str]]:
    """Each figure's title, for those who cannot see it, and its address."""
    with mpl.rc_context({"savefig.dpi": dpi}):
        pngs = [base64.b64encode(figure_bytes(f, "png")).decode() for f in figures.values()]
    titles = (figure.get_suptitle() for figure in figures.values())
    return [
        (title, f"data:image/png;base64,{png}") for title, png in zip(titles, pngs, strict=True)
    ]


@functools.cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mark1.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)
