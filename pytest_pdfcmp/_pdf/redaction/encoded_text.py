"""Edits text that is held as bytes, in the encoding that it came in."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

# pikepdf registers the codec for PDFDocEncoding.
PDF_ENCODINGS = ("utf-8", "pdfdoc_pikepdf")
FILE_ENCODINGS = ("utf-8", "cp1252")

# UTF-32 comes first, since one of its marks starts with one of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# XMP in UTF-16 has no mark before its first tag.
_FIRST_TAGS = {b"<\0?\0": "utf-16-le", b"\0<\0?": "utf-16-be"}
_BINARY = re.compile(r"[\x00-\x08]")


def decoded_text(content: bytes, encodings: Sequence[str]) -> str:
    return next(_decodings(content, encodings))[2]


def is_text(content: bytes) -> bool:
    return not _BINARY.search(decoded_text(content, FILE_ENCODINGS))


def edited_text(content: bytes, edit: Callable[[str], str], encodings: Sequence[str]) -> bytes:
    """Edited in the first encoding in which that changes anything. A byte order mark goes before them."""
    for mark, encoding, text in _decodings(content, encodings):
        if (edited := edit(text)) != text:
            return mark + edited.encode(encoding, errors="replace")
    return content


def _decodings(content: bytes, encodings: Sequence[str]) -> Iterator[tuple[bytes, str, str]]:
    """Each byte order mark, encoding and text that the bytes may stand for."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            yield mark, encoding, content[len(mark) :].decode(encoding, errors="replace")
            break
    else:
        if unmarked := _FIRST_TAGS.get(content[:4]):
            yield b"", unmarked, content.decode(unmarked, errors="replace")
        else:
            yield from _unmarked_decodings(content, encodings)


def _unmarked_decodings(content: bytes, encodings: Sequence[str]) -> Iterator[tuple[bytes, str, str]]:
    texts: dict[str, str] = {}
    for encoding in () if content.isascii() else encodings:
        with suppress(UnicodeError):
            if (text := content.decode(encoding)).encode(encoding) == content:
                texts[encoding] = text
    # Latin-1 keeps every byte.
    for encoding, text in (texts or {"latin-1": content.decode("latin-1")}).items():
        yield b"", encoding, text
