"""Tells, from their bytes alone, that two files differ only in their dates and IDs. It needs no worker."""

import hashlib
import mmap
import re
from collections.abc import Iterator

from pytest_pdfcmp._engine.source import Source
from pytest_pdfcmp._model.files import digest_of

Span = tuple[int, int]

CHUNK_BYTES = 1 << 20
# The end of a file holds its trailer, and an Info dictionary or XMP packet is no longer than this.
MAX_PART_BYTES = 1 << 16

_ENCRYPTED = "encrypted"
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
# Nothing among these can end a string, a name or an element.
_HARMLESS = re.compile(rb"[-\w:+/=.']*")
_WORD = re.compile(rb"\w*")


def differ_only_in_dates(old: Source, new: Source) -> bool:
    """False whenever it cannot be sure."""
    if old.redaction:
        return old.redaction.original_digest == digest_for_shortcut(new) != _ENCRYPTED
    if old.size != new.size:
        return False
    with _mapped(old) as before, _mapped(new) as after:
        # An ID is part of the key of an encrypted file, and a date is among the signed bytes of a signed one.
        if before.find(b"/Encrypt") >= 0:
            return False
        if old.sha256 == new.sha256:
            return True
        if before.find(b"/ByteRange") >= 0:
            return False
        done = 0
        for start, end in [*sorted(_volatile_spans(before)), (old.size, old.size)]:
            allowed = _WORD if before[start - 1 : start] in (b"/", b"<") else _HARMLESS
            if not allowed.fullmatch(after[start:end]):
                return False
            for at in range(done, start, CHUNK_BYTES):
                stop = min(start, at + CHUNK_BYTES)
                if before[at:stop] != after[at:stop]:
                    return False
            done = end
        return True


def is_encrypted(source: Source) -> bool:
    """True for a few that only look so."""
    with _mapped(source) as data:
        return data.find(b"/Encrypt") >= 0


def digest_for_shortcut(source: Source) -> str:
    """Stands in for a file that is not kept as it is."""
    if is_encrypted(source):  # Only opening it shows that the password is right.
        return _ENCRYPTED
    with _mapped(source) as data:
        return digest_of(str(source.size), digest_without_dates(data))


def digest_without_dates(data: mmap.mmap) -> str:
    """A hash of a file's bytes, but for the dates and IDs that are sure to be no more than that."""
    is_sealed = data.find(b"/Encrypt", 0) >= 0 or data.find(b"/ByteRange", 0) >= 0
    spans = [] if is_sealed else sorted(_volatile_spans(data))
    digest, done = hashlib.sha256(), 0
    for start, end in [*spans, (len(data), len(data))]:
        for at in range(done, start, CHUNK_BYTES):
            digest.update(data[at : min(start, at + CHUNK_BYTES)])
        done = end
    return digest.hexdigest()[:32]


def _mapped(source: Source) -> mmap.mmap:
    return mmap.mmap(source.file.fileno(), 0, access=mmap.ACCESS_READ)


def _volatile_spans(data: mmap.mmap) -> Iterator[Span]:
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
