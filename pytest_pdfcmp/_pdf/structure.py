"""A PDF's objects as qpdf parses them, and safe ways to look into them.

Any entry may be missing or of the wrong type in a file that viewers show well.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import IO, Any

import pikepdf

# Deeper than any real tree of pages or fields, which bounds a loop in a broken one.
MAX_DEPTH = 64
# qpdf's warnings for an object that it gives up on, and reads as null. PDFium and viewers may still use it.
_OBJECT_LOST = ("treating object as null", "error reading object", "giving up on reading object")


@dataclass(frozen=True)
class Structure:
    pdf: pikepdf.Pdf
    pages: list[Any]
    needs_password: bool

    def needed_repair(self) -> bool:
        """Whether qpdf had to guess at anything in the file."""
        return bool(self._warnings)

    def has_lost_objects(self) -> bool:
        return any(words in warning for warning, words in product(self._warnings, _OBJECT_LOST))

    @cached_property
    def _warnings(self) -> list[str]:
        # qpdf warns of an object when it first parses it, and hands each warning over only once.
        len(self.pdf.objects)
        return list(self.pdf.get_warnings())

    def user_unit(self, number: int) -> float:
        """A page's unit in points."""
        unit = number_of(self.pages[number - 1].get("/UserUnit"))
        return unit if unit > 0 else 1.0

    def page_number(self, page: Any) -> int | None:
        """From 1, for a page object."""
        wanted = getattr(page, "objgen", None)
        return next((number for number, found in enumerate(self.pages, 1) if found.objgen == wanted), None)


def open_structure(file: IO[bytes], password: str | None, page_count: int) -> Structure | None:
    """None when qpdf cannot read the file, or finds other pages than PDFium did."""
    for attempt in _spellings(password or ""):
        try:
            file.seek(0)
            pdf = pikepdf.open(
                file,  # type: ignore[arg-type]
                password=attempt,
                inherit_page_attributes=False,
                access_mode=pikepdf.AccessMode.mmap,
            )
            pages = [page.obj for page in pdf.pages]
        except pikepdf.PasswordError:
            continue
        except (pikepdf.PdfError, RuntimeError):
            return None
        return Structure(pdf, pages, bool(attempt)) if len(pages) == page_count else None
    return None


def _spellings(password: str) -> list[bytes]:
    """No password, then those that PDFium tries: UTF-8 for AES-256, and Latin-1 for the older ciphers."""
    spellings = [b"", password.encode()]
    with suppress(UnicodeEncodeError):
        spellings.append(password.encode("latin-1"))
    return list(dict.fromkeys(spellings))


def entry(value: Any, *keys: str) -> Any:
    """What lies at the end of a path of keys, or None."""
    for key in keys:
        if not isinstance(value, pikepdf.Dictionary | pikepdf.Stream):
            return None
        value = value.get(key)
    return value


def inherited(node: Any, key: str) -> Any:
    """An entry of a page or field, or of its nearest ancestor that has one."""
    for _ in range(MAX_DEPTH):
        if node is None or (value := entry(node, key)) is not None:
            return None if node is None else value
        node = entry(node, "/Parent")
    return None


def listed(value: Any) -> list[Any]:
    """An array's members. A single value counts as one."""
    if isinstance(value, pikepdf.Array):
        return list(value.as_list())
    return [] if value is None else [value]


def entries(value: Any) -> list[tuple[str, Any]]:
    """A dictionary's keys and values, by key."""
    return sorted(value.items(), key=lambda pair: pair[0]) if isinstance(value, pikepdf.Dictionary) else []


def number_of(value: Any, default: float = 0) -> float:
    return float(value) if isinstance(value, int | float | Decimal) else default


def text_of(value: Any) -> str:
    """A string, name, number, array or text stream, in one form however it was written."""
    if isinstance(value, pikepdf.Name):
        return value.unparse().decode("latin-1")[1:].replace("#20", " ").replace("#2f", "/")
    if isinstance(value, pikepdf.String):
        return _string_text(value)
    if isinstance(value, pikepdf.Stream):
        return _string_text(pikepdf.String(stream_bytes(value)))
    if isinstance(value, pikepdf.Array):
        return " ".join(text_of(member) for member in listed(value) if not isinstance(member, pikepdf.Array))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{float(value):g}" if isinstance(value, int | float | Decimal) else ""


def _string_text(string: pikepdf.Object) -> str:
    try:
        return str(string)
    except UnicodeDecodeError:  # It is not in the encoding that its byte order mark claims.
        return bytes(string).decode(errors="backslashreplace")


def stream_bytes(stream: Any) -> bytes:
    """Decoded, or else as stored."""
    if not isinstance(stream, pikepdf.Stream):
        return b""
    try:
        return stream.read_bytes()
    except pikepdf.PdfError:
        return stream.read_raw_bytes()


def tree_entries(root: Any, key: str) -> Iterator[tuple[Any, Any]]:
    """The pairs of a name tree, under `/Names`, or of a number tree, under `/Nums`."""
    for node in descendants(root, "/Kids"):
        members = listed(entry(node, key))
        yield from zip(members[::2], members[1::2], strict=False)


def reachable(start: Any, avoiding: Collection[tuple[int, int]] = ()) -> Iterator[Any]:
    """Each dictionary and stream that an object leads to, once, in an order that no renumbering alters."""
    seen = set(avoiding)
    pending = [start]
    while pending:
        node = pending.pop()
        if not isinstance(node, pikepdf.Object) or (node.is_indirect and node.objgen in seen):
            continue
        seen.add(node.objgen)
        if isinstance(node, pikepdf.Array):
            pending += listed(node)[::-1]
        elif isinstance(node, pikepdf.Dictionary | pikepdf.Stream):
            yield node
            members = entries(node.stream_dict if isinstance(node, pikepdf.Stream) else node)
            pending += [value for _, value in reversed(members)]


def descendants(root: Any, key: str) -> Iterator[Any]:
    """The dictionaries of a tree in order, each once."""
    seen = set()
    pending = listed(root)[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, pikepdf.Dictionary) and not (node.is_indirect and node.objgen in seen):
            seen.add(node.objgen)
            yield node
            pending += listed(node.get(key))[::-1]
