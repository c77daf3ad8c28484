"""Commands that we print for people to paste."""

import os
import re
import shlex

from pytest_pdfcmp._model.escaping import printable


def command(*words: str) -> str:
    """A line to paste into this system's shell."""
    return " ".join(_quoted(printable(word)) for word in words)


def _quoted(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    if re.fullmatch(r"[\w./:-]+", word):
        return word
    # cmd and PowerShell share double quotes, but expand some characters inside them.
    return "'" + word.replace("'", "''") + "'" if re.search('["$`%!]', word) else f'"{word}"'
