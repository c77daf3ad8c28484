"""Counts the pages that were deleted, but whose content is still in the file."""

import hashlib
import io
import mmap
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.revisions import earlier_revision_sizes
from pytest_pdfcmp._pdf.structure import (
    Structure,
    entries,
    entry,
    inherited,
    listed,
    stream_bytes,
    tree_entries,
)

# Each earlier revision is parsed anew, so only this many of the first are searched.
MAX_SEARCHED_REVISIONS = 20

_PAGE_OR_OBJECT_STREAM = re.compile(rb"/Type\s*/(Page|ObjStm)\b")
_OBJECT_NUMBER = re.compile(rb"(\d+)\s+\d+\s*$")
# In bytes: room for an object's number and generation.
_OBJECT_HEADER_LENGTH = 32
_PAINTING_OPERATOR = re.compile(rb"(?<![\w/])(?:T[jJ]|Do|BI|sh|[fFsSbB]\*?|['\"])(?![\w*])")
_NAME = re.compile(rb"/[^\s/\[\]()<>]+")


def count_leftover_pages(structure: Structure, data: mmap.mmap, password: str | None) -> int:
    """A spare copy of a page that is shown does not count, nor does an empty page or a named template."""
    in_use = {page.objgen[0] for page in structure.pages}
    if in_use.issuperset(_page_object_numbers(structure.pdf, data)):
        return 0
    for _, template in tree_entries(entry(structure.pdf.Root, "/Names", "/Templates"), "/Names"):
        if isinstance(template, pikepdf.Dictionary):
            in_use.add(template.objgen[0])
    deleted = _other_pages(structure.pdf, in_use)
    for revision in _earlier_revisions(data, password):
        with suppress(pikepdf.PdfError):
            deleted |= _other_pages(revision, in_use | deleted.keys())
    if not deleted:
        return 0
    shown: set[bytes] = set()
    for page in structure.pages:
        shown |= _content_digests(page)
    return len({digests for digests in deleted.values() if not digests <= shown})


def _page_object_numbers(pdf: pikepdf.Pdf, data: mmap.mmap) -> Iterator[int | None]:
    """The numbers of all objects that look like a page in any revision. None where that is unclear.

    Searching the bytes is many times quicker than asking each object for its type.
    """
    searched, streams = 0, set()
    for found in _PAGE_OR_OBJECT_STREAM.finditer(data):
        keyword = data.rfind(b"obj", searched, found.start())
        header = _OBJECT_NUMBER.search(data[max(0, keyword - _OBJECT_HEADER_LENGTH) : max(0, keyword)])
        number, searched = int(header[1]) if header else None, found.end()
        if found[1] == b"Page":
            yield number
        elif number is None or number in streams:
            yield None
        else:
            streams.add(number)
            yield from _page_numbers_in_stream(pdf, number)


def _page_numbers_in_stream(pdf: pikepdf.Pdf, number: int) -> list[int | None]:
    try:
        stream = pdf.get_object(number, 0)
        content, first = stream.read_bytes(), int(stream.First)
        index = [int(word) for word in content[:first].split()]
        numbers, offsets = index[::2], index[1::2]
        pages = _PAGE_OR_OBJECT_STREAM.finditer(content, first)
        return [numbers[bisect_right(offsets, page.start() - first) - 1] for page in pages]
    except (pikepdf.PdfError, AttributeError, IndexError, TypeError, ValueError):
        return [None]  # An update freed it, or it is part of an attached file.


def _earlier_revisions(data: mmap.mmap, password: str | None) -> Iterator[pikepdf.Pdf]:
    """Each is open until the next is asked for."""
    for end in earlier_revision_sizes(data)[:MAX_SEARCHED_REVISIONS]:
        for attempt in dict.fromkeys(["", password or ""]):
            try:
                # The end of an attached PDF looks like that of a revision, and a repair would find its pages.
                revision = pikepdf.open(io.BytesIO(data[:end]), password=attempt, attempt_recovery=False)
            except (pikepdf.PasswordError, pikepdf.PdfError, RuntimeError):
                continue
            with revision:
                yield revision
            break


def _other_pages(pdf: pikepdf.Pdf, known: set[int]) -> dict[int, frozenset[bytes]]:
    """The content of each page that paints something, by its object's number."""
    pages = {}
    for found in pdf.objects:
        is_page = isinstance(found, pikepdf.Dictionary) and found.get("/Type") == pikepdf.Name.Page
        if is_page and found.objgen[0] not in known and _PAINTING_OPERATOR.search(_content(found)):
            pages[found.objgen[0]] = _content_digests(found)
    return pages


def _content(page: Any) -> bytes:
    return b"\n".join(map(stream_bytes, listed(entry(page, "/Contents"))))


def _content_digests(page: Any) -> frozenset[bytes]:
    """Hashes of a page's streams, of the forms and pictures that they draw, and of their fonts' encodings."""
    digests, seen = set(), set()
    pending = [(stream, inherited(page, "/Resources")) for stream in listed(entry(page, "/Contents"))]
    while pending:
        stream, resources = pending.pop()
        if not isinstance(stream, pikepdf.Stream) or stream.objgen in seen:
            continue
        seen.add(stream.objgen)
        is_picture = stream.get("/Subtype") == pikepdf.Name.Image
        content = stream.read_raw_bytes() if is_picture else stream_bytes(stream).strip()
        digests.add(hashlib.sha256(content).digest())
        if is_picture or resources is None:
            continue
        names = {name.decode("latin-1") for name in _NAME.findall(content)}
        for name, drawn in entries(entry(resources, "/XObject")):
            if name in names:
                pending.append((drawn, entry(drawn, "/Resources") or resources))
        for name, font in entries(entry(resources, "/Font")):
            if name in names:
                pending.append((entry(font, "/ToUnicode"), None))
    return frozenset(digests)
