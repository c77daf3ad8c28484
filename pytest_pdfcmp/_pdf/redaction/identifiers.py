"""Masks names by which one part of a PDF refers to another, so that they stay distinct and still agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pikepdf

from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._pdf.redaction.encoded_text import PDF_ENCODINGS, decoded_text
from pytest_pdfcmp._pdf.redaction.graph import Container, Edit, ObjectId, name_bytes, object_id
from pytest_pdfcmp._pdf.redaction.matches import Mask, Renamer, masked_text
from pytest_pdfcmp._pdf.structure import MAX_DEPTH, entries, entry, inherited, listed, text_of, tree_entries

# A dictionary with none of these keys refers to nothing by name.
REFERRING_KEYS = frozenset({"/Dest", "/D", "/OpenAction", "/R", "/T", "/FT", "/AS", "/AP", "/Fields"})


def identifier_edits(pdf: pikepdf.Pdf, referrers: Iterable[Container], mask: Mask) -> list[Edit]:
    """For destinations, the keys of name trees, and the names and button states of fields."""
    renamers: dict[str, Renamer] = defaultdict(lambda: Renamer(mask))
    edits = list(_renamed_keys(pdf.Root.get("/Dests"), renamers["/Dests"]))
    for key, tree in entries(pdf.Root.get("/Names")):
        edits += _renamed_tree(tree, renamers[key], mask)
    fields, actions = [], []
    for referrer in referrers:
        edits += _renamed_references(referrer, renamers)
        if _is_field(referrer):
            fields.append(referrer.node)
            edits += _renamed_states(referrer.node, renamers["/AS"])
        elif "/S" in referrer.members:
            actions.append(referrer.node)
    field_names = _FieldNames(fields, mask)
    edits += field_names.edits
    for action in actions:
        edits += field_names.renamed_targets(action)
    return edits


def _text(identifier: Any) -> str:
    """Of a string, a name or a dictionary key."""
    is_string = isinstance(identifier, pikepdf.String)
    return decoded_text(bytes(identifier) if is_string else name_bytes(identifier), PDF_ENCODINGS)


def _renamed(node: Any, key: str, rename: Renamer) -> Iterator[Edit]:
    old = entry(node, key)
    if isinstance(old, pikepdf.String | pikepdf.Name) and (new := rename(_text(old))) != _text(old):
        yield Edit(node, key, pikepdf.Name(f"/{new}") if isinstance(old, pikepdf.Name) else _like(old, new))


def _like(old: Any, text: str) -> Any:
    """A destination's name may be in UTF-8, to agree with a name object."""
    is_utf_8 = bytes(old) == _text(old).encode()
    return pikepdf.String(text.encode() if is_utf_8 else text)


def _renamed_keys(dictionary: Any, rename: Renamer, keep: str = "") -> list[Edit]:
    removals, additions = [], []
    for key, value in entries(dictionary):
        if key != keep and (new := rename(_text(key))) != _text(key):
            removals.append(Edit(dictionary, key, None))
            additions.append(Edit(dictionary, f"/{new}", value))
    return removals + additions


def _renamed_tree(tree: Any, rename: Renamer, mask: Mask) -> list[Edit]:
    """A tree in which a key changes becomes one sorted node."""
    pairs = []
    has_changed = False
    for key, value in tree_entries(tree, "/Names"):
        if isinstance(key, pikepdf.String):
            new = rename(_text(key))
            has_changed |= new != _text(key)
            if isinstance(value, pikepdf.String):
                value = pikepdf.String(masked_text(_text(value), mask))
            pairs.append((key if new == _text(key) else _like(key, new), value))
    if not has_changed or not isinstance(tree, pikepdf.Dictionary):
        return []
    members: list[Any] = []
    for pair in sorted(pairs, key=lambda pair: text_of(pair[0])):
        members += pair
    return [
        Edit(tree, "/Names", pikepdf.Array(members)),
        Edit(tree, "/Kids", None),
        Edit(tree, "/Limits", None),
    ]


def _renamed_references(referrer: Container, renamers: dict[str, Renamer]) -> Iterator[Edit]:
    node, members = referrer.node, referrer.members
    for key in members.keys() & ("/Dest", "/OpenAction"):
        yield from _renamed(node, key, renamers["/Dests"])
    if "/D" in members and text_of(members.get("/S")).startswith("GoTo"):
        yield from _renamed(node, "/D", renamers["/Dests"])
    if referrer.key == "/Collection":
        yield from _renamed(node, "/D", renamers["/EmbeddedFiles"])
    if referrer.key == "/T" and "/R" in members:  # The target of a link into an attached file.
        yield from _renamed(node, "/N", renamers["/EmbeddedFiles"])


def _is_field(container: Container) -> bool:
    keys = container.members.keys()
    if "/S" in keys:  # An action or a tag.
        return False
    subtype = text_of(container.members.get("/Subtype"))
    return subtype == "Widget" or (not subtype and not keys.isdisjoint(("/FT", "/Kids", "/Parent")))


def _renamed_states(field: Any, rename: Renamer) -> Iterator[Edit]:
    """A button's export value is the name of its state, unless /Opt holds it."""
    if text_of(inherited(field, "/FT")) != "Btn":
        return
    states = [state for state, _ in entries(entry(field, "/AP", "/N"))]
    has_options = inherited(field, "/Opt") is not None

    def is_written(state: str) -> bool:
        return state != "Off" and not (has_options and state.isdigit())

    for key in ("/V", "/DV", "/AS"):
        if is_written(text_of(entry(field, key))):
            yield from _renamed(field, key, rename)
    if not states or any(is_written(state[1:]) for state in states):
        for _, appearances in entries(entry(field, "/AP")):
            yield from _renamed_keys(appearances, rename, keep="/Off")


class _FieldNames:
    """A field's full name is made of its own and those of its ancestors, and a match may span them."""

    def __init__(self, fields: list[Any], mask: Mask) -> None:
        self._mask = mask
        self._renamers: dict[ObjectId | None, Renamer] = defaultdict(lambda: Renamer(mask))
        self._spanned: set[tuple[ObjectId | None, str]] = set()
        self._full_names: dict[str, str] = {}
        self.edits = []
        paths = [(field, _path(field)) for field in fields if isinstance(field.get("/T"), pikepdf.String)]
        for _, path in paths:
            self._note_spanned(path)
        for field, path in paths:
            old = [name for _, name in path]
            new = [self._new_name(parent, name) for parent, name in path]
            self._full_names[".".join(old)] = ".".join(new)
            if new[-1] != old[-1]:
                self.edits.append(Edit(field, "/T", pikepdf.String(new[-1])))

    def renamed_targets(self, action: Any) -> Iterator[Edit]:
        """For an action that submits, resets or hides fields by name."""
        for key in ("/Fields", "/T") if text_of(action.get("/S")) == "Hide" else ("/Fields",):
            targets = action.get(key)
            for index, target in enumerate(listed(targets)):
                old = _text(target) if isinstance(target, pikepdf.String) else ""
                if (new := self._full_names.get(old, old)) != old:
                    is_listed = isinstance(targets, pikepdf.Array)
                    yield Edit(
                        targets if is_listed else action, index if is_listed else key, pikepdf.String(new)
                    )

    def _note_spanned(self, path: list[tuple[ObjectId | None, str]]) -> None:
        masked = self._mask(".".join(name for _, name in path))
        for parent, name in path if len(path) > 1 else ():
            if self._mask(name) not in masked:
                self._spanned.add((parent, name))

    def _new_name(self, parent: ObjectId | None, name: str) -> str:
        return self._renamers[parent](name, PLACEHOLDER if (parent, name) in self._spanned else None)


def _path(field: Any) -> list[tuple[ObjectId | None, str]]:
    """The names from the top down to a field, each with the nearest named ancestor of its owner."""
    named = []
    for _ in range(MAX_DEPTH):
        if isinstance(entry(field, "/T"), pikepdf.String):
            named.append(field)
        if (field := entry(field, "/Parent")) is None:
            break
    named.reverse()
    return [(object_id(parent), _text(node.T)) for parent, node in zip([None, *named], named, strict=False)]
