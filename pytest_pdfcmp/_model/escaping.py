"""Prepares text for people to read, and keeps a PDF's text from acting on what shows it."""

import re
from collections.abc import Sequence

# Fixed ranges, not Unicode categories, so that every Python version writes the same snapshot:
# controls, invisible and bidi formatting, line separators, surrogates and private use.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\xa0\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\uf8ff\ufeff\ufff9-\uffff\U000e0000-\U0010ffff]"
)


def printable(text: str) -> str:
    """With each character that could act on a terminal, or hide, written as its code."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{{{ord(match[0]):x}}}", text)


def shortened(text: str, length: int) -> str:
    """At most `length` characters, ending in dots where it was cut."""
    return text if len(text) <= length else f"{text[: length - 3].rstrip()}..."


def counted(count: int, noun: str) -> str:
    """Such as "1 page" or "3 pages"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def points(length: float) -> str:
    """A distance for a message, without its sign."""
    return f"{round(abs(length), 1):g} pt"


def dimensions(width: float, height: float) -> str:
    """A size in points, for a message."""
    return f"{round(width, 1):g} x {round(height, 1):g} pt"
