"""Applies `ignore_text` and `checks` to items."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from pytest_pdfcmp._model.checks import CHECKS, Kind
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.page_parts import Item, describe_bytes

# A longer value, in characters, is stored as its hash.
MAX_VALUE_LENGTH = 200_000

_WORDED_FACTS = (
    "tags",
    "scripts",
    "on opening",
    "action",
    "signature",
    "document timestamp",
    "timestamp of",
    "page labels",
)
_WORDED_DETAILS = {
    "author",
    "choices",
    "tooltip",
    "action",
    "file",
    "text",
    "export value",
    "export values",
    "default value",
}
# pyHanko names the field of each document timestamp at random. A mask may have taken part of that name.
_RANDOM_FIELD_NAME = re.compile(
    rf"Timestamp-(?:[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|.*{re.escape(PLACEHOLDER)}.*)"
)


def masked_item(item: Item, options: Options) -> Item:
    """With its masked parts replaced, or emptied when its check is off."""
    if item.check not in options.checks and not CHECKS[item.check].is_always_stored:
        return Item(item.check, "", "", item.box)  # Its place is still needed, to excuse its pixels.
    patterns = options.ignore_text
    if item.check == Kind.DOCUMENT and not item.name.startswith(_WORDED_FACTS):
        patterns = ()
    # Only what people wrote is masked: a pattern for dates must not hide a page number or a flag.
    name = item.name if item.check in (Kind.GRAPHICS, Kind.DOCUMENT) else masked_string(item.name, patterns)
    value = masked_string(item.value, patterns)
    details = []
    for key, text in item.details:
        masked = masked_string(text, patterns) if key in _WORDED_DETAILS else text
        details.append((key, _bounded(masked) if key == "file" else masked))
    return with_stable_name(item._replace(name=name, value=_bounded(value), details=tuple(details)))


def with_stable_name(item: Item) -> Item:
    is_random = item.check == Kind.FIELDS and _RANDOM_FIELD_NAME.fullmatch(item.name)
    return item._replace(name="Timestamp") if is_random else item


def _bounded(text: str) -> str:
    return describe_bytes(text.encode(errors="surrogatepass")) if len(text) > MAX_VALUE_LENGTH else text


def matched_spans(text: str, patterns: Sequence[re.Pattern[str]]) -> Iterator[tuple[int, int]]:
    """A placeholder in a redacted PDF stands for any value, so a wider pattern may match across it."""
    readings = [text]
    if patterns and PLACEHOLDER in text:
        readings.append(text.replace(PLACEHOLDER, "0" * len(PLACEHOLDER)))
        yield from (found.span() for found in re.finditer(PLACEHOLDER, text))
    for pattern, reading in product(patterns, readings):
        yield from (match.span() for match in pattern.finditer(reading) if match[0])


def masked_string(text: str, patterns: Sequence[re.Pattern[str]]) -> str:
    """With a placeholder for each match."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(matched_spans(text, patterns)):
        if start >= done:
            parts += [text[done:start], PLACEHOLDER]
        done = max(done, end)
    return "".join([*parts, text[done:]])
