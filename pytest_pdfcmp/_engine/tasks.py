"""The jobs that run inside a worker.

The test process imports this module only to name them, so each imports what it needs when it runs.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pytest_pdfcmp._engine.shelf import SHELF
from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._signature.entries import StoredPage

if TYPE_CHECKING:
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
    without_structure: bool = False
    """For a snapshot that was made when qpdf could not open the file."""

    def open(self) -> "PdfFile":
        return SHELF.open(self.sha256, self.options.password)

    @contextmanager
    def opened(self) -> "Iterator[PdfFile]":
        file = self.open()
        structure = file.structure
        if self.without_structure:
            file.structure = None
        try:
            yield file
        finally:
            file.structure = structure


class PageRequest(NamedTuple):
    file: FileRequest
    number: int
    fingerprint: str = ""

    @contextmanager
    def read(self) -> "Iterator[PageReading]":
        from pytest_pdfcmp._engine.reading import page_reading

        with (
            self.file.opened() as file,
            page_reading(file, self.number, self.file.options, self.file.as_format_1) as reading,
        ):
            yield reading


@dataclass(frozen=True)
class Survey:
    """What can be known of a document without reading its pages."""

    page_count: int
    numbers: Sequence[int]
    fingerprints: Mapping[int, str]
    items: Sequence[Item]


def survey(request: FileRequest) -> Survey:
    from pytest_pdfcmp._engine.surveying import document_items
    from pytest_pdfcmp._pdf.fingerprints import page_fingerprints

    with request.opened() as file:
        count, structure = len(file.document), file.structure
        numbers = request.options.kept_pages(count)
        # Format 1 has fingerprints of another kind.
        has_fingerprints = file.needed_no_repair and not request.as_format_1
        fingerprints = page_fingerprints(structure, numbers) if structure and has_fingerprints else {}
        items = document_items(file, request.options, as_format_1=request.as_format_1, as_revision_1=False)
    return Survey(count, numbers, fingerprints, items)


def read_revision_1_items(request: FileRequest) -> list[Item]:
    from pytest_pdfcmp._engine.surveying import document_items

    with request.opened() as file:
        return document_items(file, request.options, as_format_1=request.as_format_1, as_revision_1=True)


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
    from pytest_pdfcmp._compare.pixels.look import look_at_crossing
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
    from pytest_pdfcmp._pdf.attachments import read_associated_files, read_attachments

    file = request.open()
    files = list(read_attachments(file.document, None))
    if file.structure:
        files[:0] = read_associated_files(file.structure, range(1, len(file.document) + 1))
    return {found.name: found.content for found in files}
