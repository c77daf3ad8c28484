"""Commands that we print for people to paste."""

import os
import re
import shlex

from pytest_pdfcmp._model.escaping import printable


def command(*words: str) -> str:
    return " ".join(_quoted(printable(word)) for word in words)


def _quoted(word: str) -> str:
    if os.name != "nt" or re.fullmatch(r"[\w./:\\-]+", word):
        return word if os.name == "nt" else shlex.quote(word)
    # PowerShell's form, in which nothing is expanded.
    return "'" + word.replace("'", "''") + "'"
