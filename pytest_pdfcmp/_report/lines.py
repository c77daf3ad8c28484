"""Writes one change as one line, with its diff."""

from collections.abc import Sequence
from typing import NamedTuple

from pytest_pdfcmp._document.numbers import DIGITS_TEXT
from pytest_pdfcmp._model.changes import Change, Segment
from pytest_pdfcmp._model.escaping import counted, printable

# In characters. The middle of a longer stretch of added or removed text is left out.
MAX_SEGMENT, MAX_LINE = 160, 700

_BRACKETS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_COLORS = {"removed": "31", "added": "32", "heading": "1"}


class Manner(NamedTuple):
    """How a message is written: with terminal colours, and without cuts."""

    color: bool = False
    in_full: bool = False


PLAIN = Manner()


def change_line(change: Change, manner: Manner = PLAIN) -> str:
    """One change in one line, without its pages."""
    return "  ".join(filter(None, [printable(change.summary), LineWriter(manner).detail(change)]))


class LineWriter:
    def __init__(self, manner: Manner) -> None:
        self.manner = manner
        self.has_cut = False

    def painted(self, text: str, role: str) -> str:
        return f"\x1b[{_COLORS[role]}m{text}\x1b[0m" if self.manner.color and role in _COLORS else text

    def detail(self, change: Change) -> str:
        detail = self._shortened(change.detail, MAX_LINE)
        return " ".join(filter(None, [printable(detail), self.diff_line(change.diff)]))

    def diff_line(self, diff: Sequence[Segment]) -> str:
        parts = []
        length = 0
        for at, (role, text) in enumerate(diff):
            if length > MAX_LINE and not self.manner.in_full and any(s.role != "same" for s in diff[at:]):
                parts.append(self._gap(" ".join(s.text for s in diff[at:] if s.role != "same")).rstrip())
                break
            text = text if role == "same" else self._shortened(text, MAX_SEGMENT)
            length += len(text)
            parts.append(self.painted(_BRACKETS[role].format(printable(text)), role))
        return "".join(parts)

    def _shortened(self, text: str, most: int) -> str:
        if len(text) <= most or self.manner.in_full:
            return text
        head, tail = text[: most * 2 // 3], text[-most // 4 :]
        head, tail = head.rpartition(" ")[0] or head, tail.partition(" ")[2] or tail
        return head + self._gap(text[len(head) : -len(tail)]) + tail

    def _gap(self, hidden: str) -> str:
        self.has_cut = True
        numbers = len(DIGITS_TEXT.findall(hidden))
        return f" ... ({counted(numbers, 'number')} left out) ... " if numbers else " ... "
