"""The jobs that run inside a worker.

The test process imports this module only to name them, so each imports what it needs when it runs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pytest_pdfcmp._engine.shelf import SHELF
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._signature.entries import StoredPage

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from pytest_pdfcmp._compare.verdicts import Crossing, PageVerdict, Unpaired
    from pytest_pdfcmp._engine.reading import PageReading
    from pytest_pdfcmp._model.changes import Change
    from pytest_pdfcmp._model.contents import PdfPage
    from pytest_pdfcmp._model.geometry import Box
    from pytest_pdfcmp._pdf.document import PdfFile


class FileRequest(NamedTuple):
    sha256: str
    options: Options
    as_format_1: bool = False

    def open(self) -> "PdfFile":
        return SHELF.open(self.sha256, self.options.password)


class PageRequest(NamedTuple):
    file: FileRequest
    number: int
    fingerprint: str = ""

    def read(self) -> "AbstractContextManager[PageReading]":
        from pytest_pdfcmp._engine.reading import page_reading

        return page_reading(self.file.open(), self.number, self.file.options, self.file.as_format_1)


@dataclass(frozen=True)
class Survey:
    """What can be known of a document without reading its pages."""

    page_count: int
    numbers: Sequence[int]
    fingerprints: Mapping[int, str]
    items: Sequence[Item]


def survey(request: FileRequest) -> Survey:
    from pytest_pdfcmp._pdf import attachments, data
    from pytest_pdfcmp._pdf.facts import read_facts
    from pytest_pdfcmp._pdf.fingerprints import page_fingerprints
    from pytest_pdfcmp._signature.item_masks import masked_item

    file, options = request.open(), request.options
    document, structure = file.document, file.structure
    numbers = options.kept_pages(len(document))
    # Format 1 has fingerprints of another kind.
    has_fingerprints = file.needed_no_repair and not request.as_format_1
    fingerprints = page_fingerprints(structure, numbers) if structure and has_fingerprints else {}

    root = structure.pdf.Root if structure else None
    items: list[Item] = []
    if Kind.BOOKMARKS in options.checks:
        items += data.read_bookmarks(document, root, request.as_format_1)
    if Kind.ATTACHMENTS in options.checks:
        files = attachments.read_attachments(document, root)
        items += [attachments.attachment_item(found, request.as_format_1) for found in files]
    if Kind.METADATA in options.checks:
        items += data.read_metadata(document)
    if Kind.DOCUMENT in options.checks:
        facts = read_facts(file, numbers if options.pages else None)
        items += [Item(Kind.DOCUMENT.value, name, value) for name, value in facts]
    return Survey(len(document), numbers, fingerprints, [masked_item(item, options) for item in items])


def read_entry(request: PageRequest) -> StoredPage:
    from pytest_pdfcmp._signature.encoding import encode_page

    with request.read() as reading:
        return encode_page(reading.signature(), request.number, request.fingerprint)


def judge_pages(old: PageRequest, new: PageRequest, old_words: str) -> "PageVerdict | None":
    """None for pages that are the same by exact evidence. `old_words` is from the old page's entry."""
    from pytest_pdfcmp._pdf.text_runs import compare_runs

    runs = None
    if old.fingerprint and new.fingerprint:
        runs = compare_runs(old.file.open(), old.number, new.file.open(), new.number)
    if runs and not runs.unlike:
        return None

    from pytest_pdfcmp._engine.looking import judge_readings

    with old.read() as before, new.read() as after:
        return judge_readings(before, after, new.file.options, runs=runs, old_words=old_words)


def judge_entries(
    old: StoredPage, new: StoredPage, options: Options, regions: "Sequence[Box]"
) -> "PageVerdict":
    from pytest_pdfcmp._compare.page import compare_signatures
    from pytest_pdfcmp._signature.encoding import decode_signature

    return compare_signatures(decode_signature(old), decode_signature(new), options, regions)


def read_unpaired(request: PageRequest) -> "Unpaired":
    from pytest_pdfcmp._engine.looking import unpaired_contents

    with request.read() as reading:
        return unpaired_contents(reading, request.file.options)


def judge_crossing(old: PageRequest, new: PageRequest, crossing: "Crossing") -> "list[Change]":
    from pytest_pdfcmp._compare.close.look import look_at_crossing
    from pytest_pdfcmp._engine.looking import sheets_of

    with old.read() as before, new.read() as after:
        return look_at_crossing(*sheets_of(before, after), crossing)


def draw_page(request: PageRequest) -> bytes:
    """A picture of the page, as WebP."""
    from pytest_pdfcmp._engine.looking import page_picture

    with request.read() as reading:
        return page_picture(reading)


def read_contents(request: PageRequest) -> "PdfPage":
    from pytest_pdfcmp._engine.contents import page_contents

    with request.read() as reading:
        return page_contents(reading)


def read_attached_files(request: FileRequest) -> dict[str, bytes]:
    from pytest_pdfcmp._pdf.attachments import read_attachments

    return {found.name: found.content for found in read_attachments(request.open().document, None)}
