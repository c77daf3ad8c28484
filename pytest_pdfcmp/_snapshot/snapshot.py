"""The snapshot file: readable text first, then the encoded signatures. See docs/snapshot-format.md."""

import io
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from pytest_pdfcmp._model.errors import DamagedSnapshot, NewerSnapshot
from pytest_pdfcmp._model.escaping import printable, shortened
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._model.redaction import Redaction
from pytest_pdfcmp._snapshot.entries import StoredPage, decode_items, pack_record
from pytest_pdfcmp._snapshot.readable import item_lines, page_lines

FORMAT = 3
# Before it, approved PDFs were kept whole.
FIRST_REDACTED_FORMAT = 3

_PAGE_FIELDS = ("fingerprint", "hashes", "words", "graphics", "ink")
_HEADING = re.compile(r"== (?:(signature of )?(?:page ([1-9]\d{0,5})|the document)|end) ==")
_HEADER = re.compile(
    r"pdfsnap ([123])\npages ([1-9]\d*)(?: of ([1-9]\d{0,5}))?(?:\nkilobytes (\d{1,9}))?"
    r"(?:\npdf ([0-9a-f]{64}) (\w+)|\nno pdf: (.+))?",
    re.ASCII,
)
_REDACTION_LINE = re.compile(r"lost (\w+) ((\d{1,12}) (\w+)((?: \d{1,6}:[\w+/=]*)+))", re.ASCII)
_CONFLICT_MARKERS = ("<" * 7, "=" * 7, ">" * 7)
_REDACTION, _END = "== redaction ==", "== end =="


@dataclass(frozen=True)
class Snapshot:
    """What a `.pdfsnap` file holds."""

    options: Mapping[str, Sequence[str]]
    pages: Sequence[StoredPage]
    items: Sequence[Item]
    """Those of the whole document: bookmarks, attachments, metadata and facts."""
    kilobytes: int = 0
    """The PDF's size, roughly. Format 1 has none."""
    pdf_digest: str = ""
    """The SHA-256 of the approved PDF, where one is kept."""
    format: int = FORMAT
    redaction: Redaction | None = None
    """None if the approved PDF is as it was made."""
    why_no_pdf: str = ""
    """What stood in the way of its redaction."""
    page_count: int | None = None
    """The PDF's, with the pages that are left out. An earlier release did not record it for those."""


def write_snapshot(snapshot: Snapshot) -> bytes:
    """The file's bytes."""
    # Line by line, here and in reading, since a thousand scans make a snapshot of 50 MB.
    output = io.BytesIO()
    output.writelines(f"{line}\n".encode() for line in _lines(snapshot))
    return output.getvalue()


def _lines(snapshot: Snapshot) -> Iterator[str]:
    of_all = f" of {snapshot.page_count}" if snapshot.page_count and _selects_pages(snapshot.options) else ""
    header = [f"pdfsnap {snapshot.format}", f"pages {len(snapshot.pages)}{of_all}"]
    if snapshot.kilobytes:
        header.append(f"kilobytes {snapshot.kilobytes}")
    if snapshot.pdf_digest:
        header.append(
            f"pdf {snapshot.pdf_digest} {_binding(snapshot.pdf_digest, snapshot.pages, snapshot.redaction)}"
        )
    elif snapshot.why_no_pdf:
        header.append(f"no pdf: {snapshot.why_no_pdf}")
    header += [f"option {name} {json.dumps(list(values))}" for name, values in snapshot.options.items()]
    yield from header
    for page in snapshot.pages:
        yield from ("", f"== page {page.number} ==", *page.lines)
    readable = list(filter(None, item_lines(snapshot.items)))
    if readable:
        yield from ("", "== the document ==", *readable)
    for page in snapshot.pages:
        fields = [f"{name} {getattr(page, name)}".rstrip() for name in _PAGE_FIELDS]
        yield from ("", f"== signature of page {page.number} ==", *fields, _seal([*page.lines, *fields]))
    items = f"items {pack_record(snapshot.items)}"
    yield from ("", "== signature of the document ==", items, _seal([*readable, items]))
    if redaction := snapshot.redaction:
        pages = (f"{number}:{packed}" for number, packed in redaction.pages.items())
        fields = [str(redaction.original_size), redaction.original_digest, f"0:{redaction.document}", *pages]
        # One line, so that a merge cannot mix two records.
        record = " ".join(fields)
        yield from (
            "",
            _REDACTION,
            f"lost {_redaction_seal(record, snapshot.pdf_digest, redaction.patterns)} {record}",
        )
    yield from ("", _END)


def _selects_pages(options: Mapping[str, Sequence[str]]) -> bool:
    return "pages" in options or "only_regions" in options


def _redaction_seal(record: str, pdf_digest: str, patterns: Sequence[str]) -> str:
    return digest_of(pdf_digest, json.dumps(list(patterns)), record)


def _binding(pdf_digest: str, pages: Sequence[StoredPage], redaction: Redaction | None) -> str:
    """Ties the pages to the PDF, so that no merge can pair one branch's PDF with the other's pages."""
    original = [redaction.original_digest] if redaction else []
    return digest_of(pdf_digest, *(page.identity for page in pages), *original)[:16]


def _seal(lines: Sequence[str]) -> str:
    # Some editors and file systems take accents apart.
    return "seal " + digest_of(unicodedata.normalize("NFC", "\n".join(filter(None, lines))))


def read_snapshot(data: bytes) -> Snapshot:
    """Reads every released format. Raises `DamagedSnapshot`, naming the cause."""
    lines = _content_lines(data)
    redaction_start = lines.index(_REDACTION) if _REDACTION in lines else len(lines)
    header, sections = _sections(lines[:redaction_start])
    head = _read_header(header)
    count, options = head.stored_pages, head.options
    numbers = [number for is_signature, number in sections if number and not is_signature]
    signed = [number for is_signature, number in sections if number and is_signature]
    if len(numbers) != count or signed != numbers or numbers != sorted(numbers) or (True, 0) not in sections:
        raise DamagedSnapshot("is damaged: some of its sections are missing or out of order")
    if not _selects_pages(options) and numbers != list(range(1, count + 1)):
        raise DamagedSnapshot("is damaged: its pages are not numbered from 1 up")
    page_count = head.page_count if _selects_pages(options) else count
    if page_count and page_count < numbers[-1]:
        raise DamagedSnapshot("is damaged: it has a page beyond the last")
    pages = [
        _read_page(number, sections[False, number], sections[True, number], is_current=head.format == FORMAT)
        for number in numbers
    ]
    *fields, seal = sections[True, 0] or [""]
    if len(fields) != 1 or seal != _seal([*sections.get((False, 0), []), *fields]):
        raise DamagedSnapshot("was edited or damaged: its entry for the document does not match its seal")
    items = decode_items(fields[0].removeprefix("items "))
    redaction = _read_redaction(lines[redaction_start + 1 :], head) if lines[redaction_start:] else None
    if head.pdf_digest and head.binding != _binding(head.pdf_digest, pages, redaction):
        raise DamagedSnapshot("was merged or edited: its pages are not those of the PDF that it names")
    return Snapshot(
        options,
        pages,
        items,
        head.kilobytes,
        head.pdf_digest,
        head.format,
        redaction,
        head.why_no_pdf,
        page_count,
    )


def _content_lines(data: bytes) -> list[str]:
    """The lines that are not blank, up to the end marker."""
    try:
        lines = [kept for line in io.TextIOWrapper(io.BytesIO(data), "utf-8-sig") if (kept := line.rstrip())]
    except UnicodeDecodeError as error:
        raise DamagedSnapshot(
            "is truncated" if "end of data" in error.reason else "is not UTF-8 text"
        ) from None
    if not lines:
        raise DamagedSnapshot("is empty")
    if lines[0].startswith("version https://git-lfs"):
        raise DamagedSnapshot("is a Git LFS pointer; run `git lfs pull`")
    version = re.fullmatch(r"pdfsnap (\d{1,9})", lines[0])
    if version and (number := int(version[1])) > FORMAT:
        raise NewerSnapshot(f"is in format {number}, newer than this release reads; upgrade pytest-pdfcmp")
    if any(line.startswith(_CONFLICT_MARKERS) for line in lines):
        raise DamagedSnapshot("has merge-conflict markers")
    if not version and not "pdfsnap".startswith(lines[0]):
        raise DamagedSnapshot("is not a PDF snapshot: it does not start with `pdfsnap` and a number")
    if lines.pop() != _END:
        raise DamagedSnapshot("has text after its end" if _END in lines else "is truncated")
    return lines


def _sections(content: list[str]) -> tuple[list[str], dict[tuple[bool, int], list[str]]]:
    """The header, and each section by whether it is a signature and by its page, 0 for the document."""
    header: list[str] = []
    lines = header
    sections: dict[tuple[bool, int], list[str]] = {}
    for line in content:
        if heading := line[0] == "=" and _HEADING.fullmatch(line):
            key = (bool(heading[1]), int(heading[2] or 0))
            if key in sections or line == _END:
                raise DamagedSnapshot(f"is damaged: it has `{line}` twice")
            lines = sections[key] = []
        else:
            lines.append(line)
    return header, sections


class _Header(NamedTuple):
    format: int
    stored_pages: int
    page_count: int | None
    kilobytes: int
    pdf_digest: str
    binding: str
    why_no_pdf: str
    options: dict[str, list[str]]


def _read_header(lines: list[str]) -> _Header:
    try:
        found = _HEADER.fullmatch("\n".join(line for line in lines if not line.startswith("option ")))
        if not found:
            raise ValueError("a line is unknown")
        options = {}
        for _, name, values in (line.split(" ", 2) for line in lines if line.startswith("option ")):
            if not name.isidentifier() or not values.startswith("["):
                raise ValueError(name)
            options[name] = list(map(str, json.loads(values)))
        return _Header(
            int(found[1]),
            int(found[2]),
            int(found[3]) if found[3] else None,
            int(found[4] or 0),
            found[5] or "",
            found[6] or "",
            found[7] or "",
            options,
        )
    except (ValueError, RecursionError):
        raise DamagedSnapshot("is damaged: its header cannot be read") from None


def _read_redaction(lines: list[str], head: _Header) -> Redaction:
    redaction = _sealed_redaction("\n".join(lines), head.pdf_digest, head.options.get("ignore_text", []))
    if not redaction:
        raise DamagedSnapshot("was edited or damaged: its record of the redaction does not match its seal")
    return redaction


def _sealed_redaction(line: str, pdf_digest: str, patterns: Sequence[str]) -> Redaction | None:
    found = _REDACTION_LINE.fullmatch(line)
    if not found or found[1] != _redaction_seal(found[2], pdf_digest, patterns):
        return None
    lost = {}
    for part in found[5].split():
        number, packed = part.split(":")
        lost[int(number)] = packed
    return Redaction(patterns, int(found[3]), found[4], lost.pop(0, ""), lost)


def salvaged_redaction(damaged: bytes, pdf_digest: str) -> Redaction | None:
    """The record for this very PDF, if a damaged snapshot still has it whole."""
    lines = [line.rstrip() for line in damaged.decode(errors="replace").split("\n")]
    choices: list[Sequence[str]] = [[]]
    for line in lines:
        if line.startswith("option ignore_text "):
            with suppress(DamagedSnapshot):
                choices.append(_read_header([f"pdfsnap {FORMAT}", "pages 1", line]).options["ignore_text"])
    for line in lines:
        for patterns in choices:
            if redaction := _sealed_redaction(line, pdf_digest, patterns):
                return redaction
    return None


def _read_page(number: int, lines: list[str], signature: list[str], *, is_current: bool) -> StoredPage:
    *fields, seal = signature or [""]
    values = dict(field.partition(" ")[::2] for field in fields)
    if tuple(values) != _PAGE_FIELDS or len(fields) != len(values) or not values["words"]:
        raise DamagedSnapshot(f"is damaged: the signature of page {number} is incomplete", number)
    page = StoredPage(number, lines=tuple(lines), is_current=is_current, **values)
    if seal != _seal([*lines, *fields]):
        from pytest_pdfcmp._snapshot.encoding import decode_signature

        signed = decode_signature(page)
        approved = {*page_lines(signed.page), *signed.summary}
        edited = next((line.strip() for line in lines if line not in approved), None)
        where = f', at "{printable(shortened(edited, 200))}"' if edited else ""
        raise DamagedSnapshot(f"was edited or damaged: page {number} does not match its seal{where}", number)
    return page
