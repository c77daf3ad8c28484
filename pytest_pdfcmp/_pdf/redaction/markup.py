"""Masks the text and attribute values of XML, and leaves every other character as it is.

It goes by tokens, since an XFA packet is only a part of a document, and XMP is not always well-formed.
"""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._pdf.redaction.matches import (
    ENTITY,
    Mask,
    Reading,
    Span,
    find_matches,
    literal_matches,
    merged,
    with_placeholders,
)

_TAG = r"""<(?P<name>[^\s<>]*+)(?P<attributes>(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)>"""
_TOKEN = re.compile(
    r"<!--(?P<comment>.*?)(?:-->|\Z)"
    r"|<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)"
    r"|<\?(?:xml|xpacket)\s[^<>]*>"
    r"|<\?[^\s?]*(?P<instruction>.*?)(?:\?>|\Z)"
    rf"|{_TAG}"
    r"|(?P<text>.[^<]*)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<!\S)([^\s=]++)\s*=\s*(["'])(.*?)\2""", re.DOTALL)
# Namespaces, languages and claims to meet a standard, which programs write and read.
_STRUCTURAL = re.compile(r"xmlns(:.*)?|xml:(lang|space)|rdf:parseType|pdf(a|ua)id:.*")
_ENTITY = re.compile(ENTITY)
_TAG_OR_ENTITY = re.compile(rf"<[^<>]*>|{ENTITY}")
_NOT_XML = (ElementTree.ParseError, ValueError)


def is_well_formed(text: str) -> bool:
    try:
        ElementTree.fromstring(text)
    except _NOT_XML:
        return False
    return True


def masked_xml(xml: str, mask: Mask, *, is_rich_text: bool = False) -> str:
    """In rich text, a match may run on from one element into the next."""
    if "<!ENTITY" in xml:
        with suppress(*_NOT_XML):
            expanded = ElementTree.canonicalize(xml, with_comments=True)
            masked = _masked_values(expanded, mask, is_rich_text)
            return xml if masked == expanded and mask(xml) == xml else masked
    return _masked_values(xml, mask, is_rich_text)


def _masked_values(xml: str, mask: Mask, is_rich_text: bool) -> str:
    # A pattern may name the markup around its value.
    in_context = literal_matches(xml, mask)
    if is_rich_text:
        in_context += Reading(xml, _TAG_OR_ENTITY, _as_shown).matches(mask)
    in_context = list(merged(in_context))
    pieces = []
    done = 0
    for (start, end), is_escaped in _values(xml):
        value = xml[start:end]
        if not value.strip():
            continue
        spans = find_matches(value, mask) + _within(in_context, start, end)
        if spans and is_escaped:
            value = with_placeholders(value, _with_whole_entities(value, spans), escape(PLACEHOLDER))
        elif spans:
            value = with_placeholders(value, spans)
        pieces += [xml[done:start], value]
        done = end
    return "".join([*pieces, xml[done:]])


def _as_shown(markup: str) -> str:
    return "" if markup.startswith("<") else html.unescape(markup)


def _values(xml: str) -> Iterator[tuple[Span, bool]]:
    """Each with whether `<` must be escaped there."""
    element = ""
    for token in _TOKEN.finditer(xml):
        if token["name"] is not None:
            element = "" if token[0].endswith("/>") else token["name"]
            for attribute in _ATTRIBUTE.finditer(xml, *token.span("attributes")):
                if not _STRUCTURAL.fullmatch(attribute[1]):
                    yield attribute.span(3), True
        elif token.lastgroup and not (token.lastgroup == "text" and _STRUCTURAL.fullmatch(element)):
            yield token.span(token.lastgroup), token.lastgroup == "text"


def _within(spans: list[Span], start: int, end: int) -> list[Span]:
    """The parts of ordered spans that lie in a stretch, counted from its start."""
    parts = []
    index = bisect_right(spans, start, key=lambda span: span[1])
    while index < len(spans) and spans[index][0] < end:
        parts.append((max(spans[index][0], start) - start, min(spans[index][1], end) - start))
        index += 1
    return parts


def _with_whole_entities(value: str, spans: list[Span]) -> list[Span]:
    ordered = list(merged(spans))
    entities = (entity.span() for entity in _ENTITY.finditer(value))
    return ordered + [entity for entity in entities if _within(ordered, *entity)]
