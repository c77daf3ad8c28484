"""Describes what differs in the values of two items."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.match.sequences import find_hunks
from pytest_pdfcmp._model.changes import Change, Property, Segment
from pytest_pdfcmp._model.checks import Kind, item_subject
from pytest_pdfcmp._model.escaping import shortened
from pytest_pdfcmp._model.geometry import region_of
from pytest_pdfcmp._model.page_parts import Item

# Longer values, in characters, are shown as a diff.
MAX_PLAIN_VALUE = 120
CONTEXT_CHARACTERS = 48

# A word, white space, a flag, or a sign with the skin tone, selector or joined signs that make it one emoji.
_PIECE = re.compile(
    r"[\w.,:+-]+|\s+|[\U0001f1e6-\U0001f1ff]{2}|.(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)*", re.DOTALL
)


def describe_unmatched(item: Item, label: str, *, is_new: bool) -> Change:
    """An item that was added or removed."""
    blank = Change(
        Kind(item.check), item_subject(item.check), Property.ADDED, label, digest=repr(item.details)
    )
    regions = (region_of(item.box),) if item.box else ()
    if is_new:
        return replace(blank, new=item.shown_value, regions=regions)
    return replace(blank, property=Property.REMOVED, old=item.shown_value, old_regions=regions)


def describe_pair(old: Item, new: Item, label: str) -> Iterator[Change]:
    """What differs between two items, apart from their rectangles and the places that they lead to."""
    blank = Change(Kind(new.check), item_subject(new.check), Property.CONTENT, label)
    if old.name != new.name:
        yield replace(blank, property=Property.NAME, old=old.name, new=new.name)
    if old.shown_value != new.shown_value and not (old.target and new.target and old.value == new.value):
        yield with_values(blank, old.shown_value, new.shown_value)
    before, after = dict(old.details), dict(new.details)
    if (before.get("default value", ""), after.get("default value", "")) == (old.value, new.value):
        before["default value"] = after["default value"] = ""  # It only went along with the value.
    for part in dict.fromkeys([*before, *after]):
        if before.get(part) != after.get(part):
            detail = replace(blank, property=Property.DETAIL, part=part)
            yield with_values(detail, before.get(part, ""), after.get(part, ""))


def with_values(change: Change, old: str, new: str) -> Change:
    """With a diff too, where the values are long or are diffed like text."""
    is_text = change.property == Property.CONTENT and change.kind in (Kind.ATTACHMENTS, Kind.GRAPHICS)
    is_long = max(len(old), len(new)) > MAX_PLAIN_VALUE or "\n" in old + new
    return replace(
        change, old=old, new=new, diff=_value_diff(old, new) if old and new and (is_text or is_long) else ()
    )


def _value_diff(before: str, after: str) -> tuple[Segment, ...]:
    old, new = (_PIECE.findall(value) for value in (before, after))
    segments = []
    done = 0
    for hunk in find_hunks(old, new):
        kept = re.sub(r"\s+", " ", "".join(old[done : hunk.old.start]))
        if not done and len(kept) > 2 * CONTEXT_CHARACTERS:
            kept = f"... {kept[-CONTEXT_CHARACTERS:]}"
        elif len(kept) > 2 * CONTEXT_CHARACTERS:
            kept = f"{kept[:CONTEXT_CHARACTERS]} ... {kept[-CONTEXT_CHARACTERS:]}"
        segments.append(Segment("same", kept))
        segments.append(Segment("removed", _one_line(old[hunk.old.start : hunk.old.stop])))
        segments.append(Segment("added", _one_line(new[hunk.new.start : hunk.new.stop])))
        done = hunk.old.stop
    rest = re.sub(r"\s+", " ", "".join(old[done : done + 100]))
    segments.append(Segment("same", shortened(rest.rstrip(), CONTEXT_CHARACTERS)))
    return tuple(segment for segment in segments if segment.text)


def _one_line(pieces: Sequence[str]) -> str:
    """White space is shown as it is only where nothing else changed."""
    text = "".join(pieces)
    return text if text.isspace() else re.sub(r"\s+", " ", text)
