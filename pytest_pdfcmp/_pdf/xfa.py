"""Reads an XFA form, which Adobe's readers show in place of the pages."""

from collections.abc import Collection, Iterator
from html import escape
from typing import Any
from xml.etree import ElementTree

from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._pdf.redaction.encoded_text import PDF_ENCODINGS, decoded_text
from pytest_pdfcmp._pdf.redaction.markup import masked_xml
from pytest_pdfcmp._pdf.redaction.matches import Mask
from pytest_pdfcmp._pdf.structure import listed, stream_bytes

# These record when the form was saved or signed, and a viewer's state.
_VARYING_PACKETS = ("xmpmeta", "Signature", "form")


def xfa_facts(streams: Any, mask: Mask, masked_fields: Collection[str]) -> Iterator[tuple[str, str]]:
    """One for each packet. They repeat a field's value, often in another form, so a masked one's goes."""
    xml = masked_xml(decoded_text(b"".join(map(stream_bytes, listed(streams))), PDF_ENCODINGS), mask)
    try:
        packets = ElementTree.fromstring(xml.strip())
    except (ElementTree.ParseError, ValueError):
        yield "XFA packets", "not well-formed" if masked_fields else xml
        return
    # The field form[0].total[0] goes by "total".
    masked = {field.rpartition(".")[2].partition("[")[0] for field in masked_fields}
    for element in packets.iter():
        element.tag = element.tag.rpartition("}")[2]
    for value in _values_of(packets, masked):
        value[:], value.text = [], PLACEHOLDER
    for packet in packets:
        if packet.tag not in _VARYING_PACKETS:
            packet.tail = None
            written = ElementTree.canonicalize(ElementTree.tostring(packet, "unicode"), strip_text=True)
            yield f"XFA {packet.tag}", written.replace(escape(PLACEHOLDER), PLACEHOLDER)


def _values_of(packets: ElementTree.Element, names: Collection[str]) -> list[ElementTree.Element]:
    values = [element for element in packets.iterfind("datasets//*") if element.tag in names]
    for field in packets.iterfind("template//field"):
        values += field.findall("value") if field.get("name") in names else ()
    return values
