"""Reads an XFA form, which Adobe's readers show in place of the pages."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from pytest_pdfcmp._pdf.structure import entry, listed, stream_bytes

# The others hold settings of the designer's, and the times at which the form was saved.
_PACKETS = ("template", "datasets")


def xfa_facts(root: Any, *, has_masks: bool) -> Iterator[tuple[str, str]]:
    """No mask could find a field's value in the copy that the form keeps, so with masks that is left out."""
    xml = b"".join(map(stream_bytes, listed(entry(root, "/AcroForm", "/XFA"))))
    if not xml:
        return
    hides_data = has_masks and bool(listed(entry(root, "/AcroForm", "/Fields")))
    try:
        packets = ElementTree.fromstring(xml.strip())
    except (ElementTree.ParseError, ValueError, LookupError):
        yield "XFA packets", "not well-formed" if hides_data else xml.decode(errors="backslashreplace")
        return
    for packet in packets:
        if (name := _local(packet.tag)) in _PACKETS and not (hides_data and name == "datasets"):
            yield f"XFA {name}", "\n".join(map(_line, packet.iter()))


def _line(element: ElementTree.Element) -> str:
    """Its count of children tells the tree's shape."""
    attributes = (f"{_local(name)}={value}" for name, value in sorted(element.attrib.items()))
    texts = (element.text, *(child.tail for child in element))
    words = " ".join(filter(None, texts)).split()
    children = [f"({len(element)})"] if len(element) else []
    return " ".join([f"{_local(element.tag)}:", *attributes, *words, *children])


def _local(name: str) -> str:
    return name.rpartition("}")[2]
