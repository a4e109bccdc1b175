"""From a report's contents to HTML. Jinja escapes all text, and figures are inlined."""

import base64
from collections import Counter
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

import jinja2
from matplotlib.figure import Figure

from mark1.figures.style import figure_bytes
from mark1.reports.parameters import Listed
from mark1.settings.layers import STATUSES
from mark1.studies.study import Study
from mark1.studies.table import ROWS_SHOWN

PAGE_DPI, NOTEBOOK_DPI = 170, 90
MOST_ROWS = 400
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("mark1.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page_html(figures: Iterable[Figure], parameters: list[Listed], **contents: Any) -> str:
    """`contents` are the rest of report.html's names. A tile is an amount, and what it is of."""
    counts = Counter(parameter.status for parameter in parameters)
    return _TEMPLATES.get_template("report.html").render(
        contents,
        parameters=parameters,
        pictures=[_picture(figure, PAGE_DPI) for figure in figures],
        standings={status: counts[status] for status in STATUSES},
        most_rows=MOST_ROWS,
        release=version("mark1-perceptron"),
    )


def notebook_html(study: Study, figures: Iterable[Figure]) -> str:
    return _TEMPLATES.get_template("notebook.html").render(
        title=study.title,
        findings=study.findings(),
        commands=study.commands(),
        sections=study.sections(),
        pictures=[_picture(figure, NOTEBOOK_DPI) for figure in figures],
        most_rows=ROWS_SHOWN,
    )


def _picture(figure: Figure, dpi: int) -> tuple[str, str]:
    """A figure's title, for those who cannot see it, and its address."""
    png = base64.b64encode(figure_bytes(figure, "png", dpi)).decode()
    return figure.get_suptitle(), f"data:image/png;base64,{png}"
