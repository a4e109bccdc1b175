"""What every finished study offers: findings in words, tables, and JSON."""

import textwrap
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

from mark1.studies.table import ROWS_SHOWN, Table


class Section(NamedTuple):
    """A table for people to read, with its units in its cells."""

    title: str
    table: Table
    note: str = ""


class Study(ABC):
    """`runs` has a row for each run, and `folder` is where the study is kept, if it is."""

    runs: Table
    folder: Path | None

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""

    @abstractmethod
    def findings(self) -> list[str]: ...

    @abstractmethod
    def sections(self) -> list[Section]: ...

    @abstractmethod
    def tables(self) -> dict[str, Table]:
        """The tidy tables, by the names of their CSV files."""

    def commands(self) -> list[str]:
        """Command lines that look further into what was found."""
        return []

    def __repr__(self) -> str:
        parts = [self.title]
        for section in self.sections():
            lines = [section.table.text(ROWS_SHOWN), textwrap.fill(section.note, 100)]
            parts.append("\n".join(filter(None, lines)))
        findings = [textwrap.fill(finding, 100) for finding in self.findings()]
        parts.append("\n".join([*findings, *(f"  {line}" for line in self.commands())]))
        return "\n\n".join(parts)
