"""Commands for the user to paste: into a POSIX shell, cmd or PowerShell."""

import os
import re
import shlex
from pathlib import PurePath

IS_WINDOWS = os.name == "nt"
_NEEDS_NO_QUOTES = re.compile(r"[\w./:=+-]+")
# What one shell or another still acts on between double quotes.
_ACTIVE_IN_QUOTES = re.compile(r'["$`!“”„]|\\\\|\\$')


def command(*words: str | PurePath) -> str:
    """One line that passes `words` unchanged, spelt alike for all three shells where it can be.

    Otherwise it is for this system: on Windows for PowerShell, with cmd's in a comment.
    """
    texts = [word if isinstance(word, str) else _path_text(word) for word in words]
    if not IS_WINDOWS:
        return " ".join(_for_all(text) or shlex.quote(text) for text in texts)
    powershell = " ".join(_for_all(text) or _for_powershell(text) for text in texts)
    cmd = " ".join(map(_for_cmd, texts))
    return cmd if cmd == powershell else f"{powershell}  # In cmd: {cmd}"


def _path_text(path: PurePath) -> str:
    """With forward slashes, which need no quotes, and never like an option."""
    return re.sub("^-", "./-", path.as_posix())


def _for_all(text: str) -> str | None:
    if _NEEDS_NO_QUOTES.fullmatch(text):
        return text
    return None if _ACTIVE_IN_QUOTES.search(text) else f'"{text}"'


def _for_powershell(text: str) -> str:
    """It takes typographic quotes for straight ones."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def _for_cmd(text: str) -> str:
    """cmd fills in %NAME% even between quotes, so each % stands outside them, behind a caret."""
    if _NEEDS_NO_QUOTES.fullmatch(text):
        return text
    pieces = (re.sub(r'(\\+)(?="|$)', r"\1\1", piece) for piece in text.split("%"))
    return "^%".join('"' + piece.replace('"', '""') + '"' for piece in pieces)
