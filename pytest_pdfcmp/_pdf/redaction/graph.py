"""Walks all objects of a PDF, with those that nothing refers to, and without recursion."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import pikepdf

ObjectId = tuple[int, int]

_CONTAINERS = (pikepdf.Dictionary, pikepdf.Array, pikepdf.Stream)
_TREE_KEYS = ("/Kids", "/Names", "/Limits")


class Container(NamedTuple):
    """An array, a dictionary or a stream."""

    node: Any
    key: str
    """The dictionary key that led to it, through any arrays and tree nodes. Empty if nothing did."""
    members: dict[Any, Any]
    """By key, or by index."""

    def key_of(self, slot: str | int) -> str:
        """The key that says what a member is."""
        return self.key if isinstance(slot, int) or (slot in _TREE_KEYS and self.key != "/Root") else slot


class Edit(NamedTuple):
    """A new value for a member of an array or dictionary. None deletes a key."""

    node: Any
    slot: Any
    value: Any

    def apply(self) -> None:
        if self.value is not None:
            self.node[self.slot] = self.value
        elif self.slot in self.node:
            del self.node[self.slot]


def containers(pdf: pikepdf.Pdf) -> Iterator[Container]:
    """Each once: first what the trailer leads to, then the rest."""
    seen: set[ObjectId] = set()
    pending = [(node, "") for node in [*pdf.objects, pdf.trailer] if isinstance(node, _CONTAINERS)]
    while pending:
        node, key = pending.pop()
        if node.is_indirect:
            if node.objgen in seen:
                continue
            seen.add(node.objgen)
        container = Container(node, key, _members(node))
        yield container
        for slot, value in container.members.items():
            if isinstance(value, _CONTAINERS):
                pending.append((value, container.key_of(slot)))


def dictionaries_mentioning(pdf: pikepdf.Pdf, names: re.Pattern[bytes]) -> Iterator[Any]:
    """The dictionaries and streams inside each object whose source matches. Quicker than a full walk."""
    for found in pdf.objects:
        if not isinstance(found, _CONTAINERS):
            continue
        source = found.stream_dict if isinstance(found, pikepdf.Stream) else found
        pending = [found] if names.search(source.unparse(resolved=True)) else []
        while pending:
            node = pending.pop()
            for value in _members(node).values():
                if isinstance(value, _CONTAINERS) and not value.is_indirect:
                    pending.append(value)
            if not isinstance(node, pikepdf.Array):
                yield node


def _members(node: Any) -> dict[Any, Any]:
    if isinstance(node, pikepdf.Array):
        return dict(enumerate(node.as_list()))
    return dict((node.stream_dict if isinstance(node, pikepdf.Stream) else node).items())


def object_id(value: Any) -> ObjectId | None:
    """None unless it is an indirect object."""
    return value.objgen if isinstance(value, pikepdf.Object) and value.is_indirect else None


def name_bytes(name: Any) -> bytes:
    """Of a name or a dictionary key, without its slash. It need not be UTF-8."""
    if isinstance(name, str):
        return name[1:].encode(errors="surrogateescape")
    return unquote_to_bytes(name.unparse()[1:].replace(b"%", b"#25").replace(b"#", b"%"))


def decoded_bytes(stream: Any) -> bytes | None:
    """None for a stream that is damaged, or in the encoding of a picture."""
    try:
        return bytes(stream.read_bytes(pikepdf.StreamDecodeLevel.specialized))
    except (pikepdf.PdfError, RuntimeError):
        return None


def remove_keys(node: Any, *keys: str) -> None:
    for key in keys:
        if isinstance(node, pikepdf.Dictionary | pikepdf.Stream) and key in node:
            del node[key]
