"""Describes actions, in one form however they were written."""

from typing import Any

from pytest_pdfcmp._pdf.structure import descendants, entries, entry, listed, number_of, text_of

# What each kind of action acts on.
_OPERANDS = ("/URI", "/N", "/JS", "/Flags", "/H", "/State")


def describe_action(action: Any) -> str:
    """With the actions that follow it."""
    return ", then ".join(map(_one_action, descendants(action, "/Next")))


def describe_triggers(owner: Any) -> list[tuple[str, str]]:
    """The actions that events set off, such as a page opening or a field changing."""
    return [
        (f"action on event {key[1:]}", describe_action(action))
        for key, action in entries(entry(owner, "/AA"))
    ]


def _one_action(action: Any) -> str:
    kind = text_of(entry(action, "/S"))
    parts = [kind, _file_name(entry(action, "/F")), *(text_of(entry(action, key)) for key in _OPERANDS)]
    for target in descendants(entry(action, "/T"), "/T"):
        parts.append(text_of(entry(target, "/N")) or text_of(entry(target, "/T")))
    parts += [text_of(field) or text_of(entry(field, "/T")) for field in listed(entry(action, "/Fields"))]
    if kind in ("GoToR", "GoToE"):
        parts.append(_remote_place(entry(action, "/D")))
    return " ".join(filter(None, parts))


def _file_name(file: Any) -> str:
    return text_of(file) or text_of(entry(file, "/UF")) or text_of(entry(file, "/F"))


def _remote_place(destination: Any) -> str:
    page, *view = listed(destination) or [None]
    if not view:
        return f"at {text_of(page)}" if page is not None else ""
    return " ".join([f"page {number_of(page) + 1:g}", *filter(None, map(text_of, view[1:]))])
