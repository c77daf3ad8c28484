"""Finds the dates and IDs among a PDF's bytes.

It does without pikepdf because it runs in pytest's own process, where no PDF library is loaded.
Starting a worker would take longer than the rest of a passing run.
"""

import hashlib
import mmap
import re
from collections.abc import Iterator

Span = tuple[int, int]

CHUNK_BYTES = 1 << 20
# The end of a file holds its trailer, and an Info dictionary or XMP packet is no longer than this.
MAX_PART_BYTES = 1 << 16

_STRING = rb"\((?:[^\\()]|\\.)*+\)"
_INFO_DATE = re.compile(rb"/(?:CreationDate|ModDate)\s*\((D:[-+'Z\d]*)\)|%s" % _STRING, re.DOTALL)
_TRAILER_ID = re.compile(
    rb"/ID\s*\[\s*(?:<(\w*)>\s*<(\w*)>|\(([\w+/=]*)\)\s*\(([\w+/=]*)\))|/DocChecksum\s*/(\w*)|%s" % _STRING,
    re.DOTALL,
)
_XMP_VALUE = re.compile(
    rb"<(?:xmp:(?:Create|Modify|Metadata)Date|xmpMM:(?:Document|Instance)ID|stEvt:(?:when|instanceID))>([-\w:+/=.]*)<"
)
_XMP_START = re.compile(rb"\s*<<(?:[^<>()]*)/Type\s*/Metadata[^<>()]*>>\s*stream\r?\n")


def looks_encrypted(data: mmap.mmap) -> bool:
    """True of every encrypted file, and of a few that only hold the word."""
    return data.find(b"/Encrypt", 0) >= 0


def digest_without_dates(data: mmap.mmap) -> str:
    """A hash of a file's bytes, but for the dates and IDs that are sure to be no more than that."""
    spans = [] if _is_sealed(data) else sorted(_date_and_id_spans(data))
    digest, done = hashlib.sha256(), 0
    for start, end in [*spans, (len(data), len(data))]:
        for at in range(done, start, CHUNK_BYTES):
            digest.update(data[at : min(start, at + CHUNK_BYTES)])
        done = end
    return digest.hexdigest()[:32]


def _is_sealed(data: mmap.mmap) -> bool:
    """An ID is part of the key of an encrypted file, and a date is among the signed bytes of a signed one."""
    return looks_encrypted(data) or data.find(b"/ByteRange", 0) >= 0


def _date_and_id_spans(data: mmap.mmap) -> Iterator[Span]:
    """Each is reached from the trailer through the cross-reference table, so none is a page's content."""
    tail = max(0, len(data) - MAX_PART_BYTES)
    ending = re.search(rb"startxref\s+(\d+)\s+%%EOF\s*$", data[-64:])
    trailer_start = data.rfind(b"trailer", tail)
    if not ending or trailer_start < 0:
        return
    trailer, table = data[trailer_start:], int(ending[1])
    if b"/Prev" in trailer or b"/XRefStm" in trailer or b"stream" in trailer or table > trailer_start:
        return
    yield from _groups(_TRAILER_ID, trailer, trailer_start)
    if info := _object(data, table, trailer, b"/Info"):
        yield from _groups(_INFO_DATE, info[1], info[0])
    catalogue = _object(data, table, trailer, b"/Root")
    metadata = catalogue and _object(data, table, catalogue[1], b"/Metadata")
    if metadata and (start := _XMP_START.match(metadata[1])) and b"/Filter" not in start[0]:
        yield from _groups(_XMP_VALUE, metadata[1], metadata[0])


def _object(data: mmap.mmap, table: int, holder: bytes, key: bytes) -> tuple[int, bytes] | None:
    """The offset and the bytes of the object that a key refers to."""
    references = re.findall(rb"%s\s+(\d{1,9})\s+0\s+R" % key, holder)
    heading = re.match(rb"xref\s+0 (\d+)\s*\n", data[table : table + 40])
    if len(references) != 1 or not heading or int(references[0]) >= int(heading[1]):
        return None
    row = table + heading.end() + 20 * int(references[0])
    offset = re.match(rb"(\d{10}) 00000 n", data[row : row + 20])
    body = data[int(offset[1]) : int(offset[1]) + MAX_PART_BYTES] if offset else b""
    found = re.match(rb"(%s\s+0\s+obj).*?endobj" % references[0], body, re.DOTALL)
    if not offset or not found:
        return None
    return int(offset[1]) + found.end(1), body[found.end(1) : found.end()]


def _groups(pattern: re.Pattern[bytes], text: bytes, offset: int) -> Iterator[Span]:
    for match in pattern.finditer(text):
        for group, found in enumerate(match.groups(), 1):
            if found:
                yield offset + match.start(group), offset + match.end(group)
