"""From a report's contents to HTML. Jinja escapes all text, and figures are inlined."""

import base64
import html
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

import jinja2
from matplotlib.figure import Figure

from mark1.diagrams.sheet import Diagram
from mark1.diagrams.svg import Numbering, piece_svg
from mark1.figures.column import into_column
from mark1.figures.style import figure_bytes
from mark1.reports.notebook import Display
from mark1.settings.layers import STATUSES
from mark1.studies.table import KEY_JOINT, ROWS_SHOWN, Table, cell_text

PAGE_DPI, COLUMN_DPI, NOTEBOOK_DPI = 170, 200, 90
MOST_ROWS = 400
CELL_PADDING = 2  # In digits, as report.css has it.
_COMMAND = re.compile(r"(?<!\S)`([a-z][a-z\d -]+)`")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("mark1.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"commands": (), "custom": (), "diagram": None}  # Only some pages have them.


def page_html(
    figures: Iterable[Figure], parameters: Sequence[dict[str, Any]] = (), **contents: Any
) -> str:
    """`contents` are the rest of report.html's names. A tile is an amount, and what it is of.

    The figures are used up: they end as columns. One that plots nothing is left out.
    """
    counts = Counter(parameter["status"] for parameter in parameters)
    pictures = [
        _picture(figure, PAGE_DPI) | {"column": _address(into_column(figure), COLUMN_DPI)}
        for figure in figures
        if figure.axes
    ]
    return rendered(
        "report.html",
        **contents,
        parameters=parameters,
        pictures=pictures,
        standings={status: counts[status] for status in STATUSES},
        most_rows=MOST_ROWS,
        release=version("mark1-perceptron"),
    )


def rendered(template: str, **contents: Any) -> str:
    return _TEMPLATES.get_template(template).render(contents)


def diagram_contents(diagram: Diagram, numbering: Numbering | None = None) -> dict[str, Any]:
    """What diagram.html needs."""
    rows = diagram.rows()
    return {
        "rows": [[piece_svg(diagram, piece, numbering) for piece in row] for row in rows],
        "legend": [(span.text, span.look[0]) for span in diagram.legend(rows)],
    }


def notebook_html(display: Display) -> str:
    pictures = [_picture(figure, NOTEBOOK_DPI) for figure in display.figures if figure.axes]
    return rendered("notebook.html", **display._asdict(), pictures=pictures, most_rows=ROWS_SHOWN)


def _least_width(table: Table) -> int:
    """About how many digits wide a table is when it has wrapped all that it may."""
    width = CELL_PADDING * len(table.columns)
    for name in table.columns:
        texts = {cell_text(cell) for cell in table[name].tolist()}
        amounts = [text for text in texts if len(text) < 32 and re.match(r"[-+≥≤ ]*\d", text)]
        heading = 1.15 * _longest_word(name)  # In bold.
        width += round(max(heading, _longest_word(" ".join(texts)), *map(len, amounts)))
    return width


def _longest_word(text: str) -> int:
    return max(map(len, KEY_JOINT.sub(" ", text).split()), default=0)


def _with_code(text: str) -> str:
    """As HTML, with a command that stands between backticks as code. All else is escaped."""
    return _COMMAND.sub(r"<code>\1</code>", html.escape(text))


_TEMPLATES.filters |= {"least_width": _least_width, "with_code": _with_code}


def _picture(figure: Figure, dpi: int) -> dict[str, str]:
    """The title is for those who cannot see it. A report adds its narrow form, as `column`."""
    return {"title": figure.get_suptitle(), "address": _address(figure, dpi), "column": ""}


def _address(figure: Figure, dpi: int) -> str:
    return f"data:image/png;base64,{base64.b64encode(figure_bytes(figure, 'png', dpi)).decode()}"
