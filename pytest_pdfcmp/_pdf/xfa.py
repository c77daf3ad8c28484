"""Reads an XFA form, which Adobe's readers show in place of the pages."""

from collections.abc import Collection, Iterator
from typing import Any
from xml.etree import ElementTree

from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._pdf.structure import entry, listed, stream_bytes

# The others hold settings of the designer's, and the times at which the form was saved.
_PACKETS = ("template", "datasets")


def xfa_xml(root: Any) -> bytes:
    """Empty for any other form."""
    return b"".join(map(stream_bytes, listed(entry(root, "/AcroForm", "/XFA"))))


def xfa_facts(xml: bytes, masked_fields: Collection[str]) -> Iterator[tuple[str, str]]:
    """The data repeat each field's value, often in another form, so those of masked fields are left out."""
    try:
        packets = ElementTree.fromstring(xml.strip())
    except (ElementTree.ParseError, ValueError, LookupError):
        yield "XFA packets", "not well-formed" if masked_fields else xml.decode(errors="backslashreplace")
        return
    # The field form[0].total[0] has its value in the element "total".
    masked = {field.rpartition(".")[2].partition("[")[0] for field in masked_fields}
    for packet in packets:
        if (name := _local(packet.tag)) not in _PACKETS:
            continue
        for element in packet.iter():
            if name == "datasets" and _local(element.tag) in masked:
                element[:], element.text = [], PLACEHOLDER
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
