"""Commands that we print for people to paste."""

import os
import re
import shlex

from pytest_pdfcmp._model.escaping import printable

# templates/accepting.js has the same rules, for a page that is opened on another system than wrote it.
# A backslash takes the next character with it, since it would escape a quote that followed it.
_NEEDS_QUOTES = re.compile(r"(?:\\+[^\\]|[^\w./:\\-])+")
_ONLY_FOR_POWERSHELL = re.compile(r'["`\u201c-\u201e]|\$[$({?^]')
_BREAKS_IN_QUOTES = re.compile(r"%.*%|!.*!|\$|\\$")
_POWERSHELL_APOSTROPHE = re.compile(r"['\u2018-\u201b]")


def command(*words: str) -> str:
    """A line to paste into this system's shell."""
    quoted = _quoted_for_windows if os.name == "nt" else shlex.quote
    return " ".join(quoted(printable(word)) for word in words)


def _quoted_for_windows(word: str) -> str:
    """For both cmd and PowerShell, which share only double quotes."""
    if _ONLY_FOR_POWERSHELL.search(word):
        return "'" + _POWERSHELL_APOSTROPHE.sub(r"\g<0>\g<0>", word) + "'"
    if _BREAKS_IN_QUOTES.search(word):
        # Both expand variables inside quotes, but not when a quote parts the sign from the name.
        return _NEEDS_QUOTES.sub(r'"\g<0>"', word)
    return f'"{word}"' if _NEEDS_QUOTES.search(word) else word
