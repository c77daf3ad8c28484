"""Finds what a mask matches in a text, also where escapes or line breaks hide it."""

import html
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from pytest_pdfcmp._model.page import PLACEHOLDER

Mask = Callable[[str], str]
"""Gives a text with each match replaced by the placeholder."""
Span = tuple[int, int]

ENTITY = r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|\w+);"
# One character in UTF-8.
_PERCENT_ESCAPE = r"%[c-fC-F][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){1,3}|%[0-9a-fA-F]{2}"


def _unescaped(escape: str) -> str:
    return unquote(escape) if escape[0] == "%" else html.unescape(escape) if escape[0] == "&" else " "


# Each is another way to read a text: what to replace in it, and by what.
_READINGS: tuple[tuple[re.Pattern[str], Callable[[str], str]], ...] = (
    (re.compile(ENTITY), _unescaped),
    (re.compile(f"{ENTITY}|{_PERCENT_ESCAPE}"), _unescaped),
    (re.compile(rf"{ENTITY}|{_PERCENT_ESCAPE}|\+"), _unescaped),
    (re.compile(r"\r\n?"), lambda _: "\n"),
    (re.compile(r"\s{2,}|[^\S ]"), lambda _: " "),
)


def masked_text(text: str, mask: Mask) -> str:
    return with_placeholders(text, find_matches(text, mask))


def find_matches(text: str, mask: Mask) -> list[Span]:
    """In the text as it is written, and as it reads. They may overlap."""
    spans = literal_matches(text, mask)
    tried = {text}
    for escape, decode in _READINGS:
        if escape.search(text):
            reading = Reading(text, escape, decode)
            if reading.text not in tried:
                tried.add(reading.text)
                spans += reading.matches(mask)
    return spans


def literal_matches(text: str, mask: Mask) -> list[Span]:
    """Worked out from the pieces that the mask leaves."""
    masked = mask(text)
    if masked == text:
        return []
    first, *between, last = masked.split(PLACEHOLDER)
    spans = []
    start = len(first)
    for piece in between:
        end = text.index(piece, start + 1)
        spans.append((start, end))
        start = end + len(piece)
    return [*spans, (start, len(text) - len(last))]


class Reading:
    """A text with its escapes decoded, which knows where each character was written."""

    def __init__(self, written: str, escape: re.Pattern[str], decode: Callable[[str], str]) -> None:
        pieces = []
        self._read_ends, self._written_ends = [0], [0]
        self._written_starts, self._read_starts = [], []
        for found in escape.finditer(written):
            plain, decoded = written[self._written_ends[-1] : found.start()], decode(found[0])
            pieces += [plain, decoded]
            self._read_starts.append(self._read_ends[-1] + len(plain))
            self._read_ends.append(self._read_starts[-1] + len(decoded))
            self._written_starts.append(found.start())
            self._written_ends.append(found.end())
        self.text = "".join([*pieces, written[self._written_ends[-1] :]])

    def matches(self, mask: Mask) -> list[Span]:
        """As spans of the written text."""
        spans = literal_matches(self.text, mask)
        return [(self._source(start)[0], self._source(end - 1)[1]) for start, end in spans]

    def _source(self, index: int) -> Span:
        passed = bisect_right(self._read_ends, index) - 1
        if passed < len(self._read_starts) and index >= self._read_starts[passed]:
            return self._written_starts[passed], self._written_ends[passed + 1]
        start = self._written_ends[passed] + index - self._read_ends[passed]
        return start, start + 1


def merged(spans: Iterable[Span]) -> Iterator[Span]:
    """In order, with those that overlap made one."""
    current = None
    for start, end in sorted(spans):
        if current and start < current[1]:
            current = (current[0], max(current[1], end))
            continue
        if current:
            yield current
        current = (start, end)
    if current:
        yield current


def with_placeholders(text: str, spans: Iterable[Span], placeholder: str = PLACEHOLDER) -> str:
    pieces = []
    done = 0
    for start, end in merged(spans):
        pieces += [text[done:start], placeholder]
        done = end
    return "".join([*pieces, text[done:]])


class Renamer:
    """Masks names that must stay distinct. Those that would come out alike are numbered."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._new_names: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def __call__(self, name: str, masked: str | None = None) -> str:
        """`masked` stands in for what the mask would make of the name."""
        if name not in self._new_names:
            wanted = new = masked or masked_text(name, self._mask)
            while PLACEHOLDER in new and self._uses[new]:
                self._uses[wanted] += 1
                new = wanted.replace(PLACEHOLDER, f"{PLACEHOLDER}~{self._uses[wanted]}", 1)
            self._uses[new] = 1
            self._new_names[name] = new
        return self._new_names[name]
