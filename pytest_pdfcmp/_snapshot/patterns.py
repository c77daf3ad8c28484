"""Runs a user's regex over wrapped lines: a space matches a line end, and `.` does not."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

# An escape, a set of characters, a comment, or any one character.
_PIECE = re.compile(r"\\x20|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?#[^)]*\)|.", re.DOTALL)


def find_matches(pattern: re.Pattern[str], lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The spans in the joined lines. A line ends in a newline, unless a word runs on into the next."""
    text = "".join(lines)
    if len(lines) == 1:
        yield from (match.span() for match in pattern.finditer(text) if match[0])
        return
    wrapped = _across_lines(pattern)
    run_ons = [end for end, line in zip(accumulate(map(len, lines)), lines, strict=True) if line[-1:] != "\n"]
    position = 0
    while position < len(text) and (match := wrapped.search(text, position)):
        start, end = match.span()
        # Where no newline stands to stop a dot, the match ends with its line if it can.
        for stop in run_ons if has_dot(pattern) and not pattern.flags & re.DOTALL else ():
            if start < stop < end and (shorter := wrapped.match(text, start, stop)) and shorter[0]:
                end = shorter.end()
                break
        if end > start:
            yield start, end
        position = max(end, start + 1)


@lru_cache(maxsize=256)
def has_dot(pattern: re.Pattern[str]) -> bool:
    """Whether a pattern has a `.` that stands for any character."""
    return "." in _PIECE.findall(pattern.pattern)


@lru_cache(maxsize=256)
def _across_lines(pattern: re.Pattern[str]) -> re.Pattern[str]:
    """The same pattern, in which whatever treats a space one way treats a line end so too."""
    spaces = {"\\ ", "\\x20"} if pattern.flags & re.VERBOSE else {"\\ ", "\\x20", " "}
    pieces = []
    for piece in _PIECE.findall(pattern.pattern):
        if piece in spaces:
            piece = r"[ \n]"
        elif piece.startswith("[") and piece.endswith("]"):
            piece = _set_across_lines(piece)
        pieces.append(piece)
    return re.compile("".join(pieces), pattern.flags)


def _set_across_lines(characters: str) -> str:
    try:
        takes_spaces = re.fullmatch(characters, " ") is not None
    except re.error:  # It lies in a verbose pattern's comment.
        return characters
    if not characters.startswith("[^"):
        return rf"(?:{characters}|\n)" if takes_spaces else characters
    return characters if takes_spaces else rf"(?:(?!\n){characters})"
