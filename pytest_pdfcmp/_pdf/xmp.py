"""Reads the properties of XMP metadata."""

import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

Property = tuple[str, str, str]
"""A namespace, a name and a value."""

# Producers leave room for the packet to grow.
PADDING = b"\0 \r\n"


def xmp_properties(xmp: bytes) -> list[Property] | None:
    """Whether they are elements or attributes. None unless the XML is well-formed."""
    try:
        tree = ElementTree.fromstring(xmp)
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    properties = []
    for element in tree.iter():
        for tag, value in [(element.tag, element.text or ""), *element.attrib.items()]:
            namespace, _, name = tag.rpartition("}")
            properties.append((namespace, name, value.strip()))
    return properties


def mentions(xmp: bytes, names: Iterable[str]) -> Iterator[str]:
    """What XML that cannot be parsed seems to give for these properties, which lenient readers go by."""
    pattern = rf"""[<\s]([\w.-]+:(?:{"|".join(names)}))\s*(?:=\s*["']([^"']*)|(?:\s[^<>]*)?>([^<]*))"""
    # Without its zero bytes, the ASCII in UTF-16 reads as it does in UTF-8.
    for name, attribute, text in re.findall(pattern, xmp.replace(b"\0", b"").decode(errors="replace")):
        yield f"{name} {(attribute or text).strip()}"
