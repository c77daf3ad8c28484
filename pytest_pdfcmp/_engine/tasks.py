"""The jobs that run inside a worker.

The test process imports this module only to name them, so each imports what it needs when it runs.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pytest_pdfcmp._engine.open_files import OPEN_FILES
from pytest_pdfcmp._engine.recent_texts import RECENT_TEXTS
from pytest_pdfcmp._engine.trials import PassedTrial, Trial
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._snapshot.entries import StoredPage

if TYPE_CHECKING:
    from pytest_pdfcmp._compare.looks import LookRequest, LookResult
    from pytest_pdfcmp._engine.page_contents import PageContents
    from pytest_pdfcmp._engine.page_reading import PageReading
    from pytest_pdfcmp._engine.redaction.plans import PagePlan
    from pytest_pdfcmp._engine.same_values import MaskedEdit
    from pytest_pdfcmp._model.redaction import MaskMatch
    from pytest_pdfcmp._pdf.document import PdfFile
    from pytest_pdfcmp._pdf.text_runs import Runs


class FileRequest(NamedTuple):
    sha256: str
    options: Options
    as_format_1: bool = False
    without_structure: bool = False
    """For a snapshot that was made when qpdf could not open the file."""
    lost: str = ""
    """Packed: what a redacted PDF has lost as a whole."""

    def open(self) -> "PdfFile":
        return OPEN_FILES.open(self.sha256, self.options.password)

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
    lost: str = ""
    """Packed: what the page of a redacted PDF has lost."""

    @contextmanager
    def read(self, turn: int = 0) -> "Iterator[PageReading]":
        from pytest_pdfcmp._engine.page_reading import page_reading
        from pytest_pdfcmp._snapshot.redaction import unpack_lost

        options, as_format_1, lost = (
            self.file.options,
            self.file.as_format_1,
            unpack_lost(self.lost, self.number),
        )
        with (
            self.file.opened() as file,
            page_reading(file, self.number, options, as_format_1, turn=turn, lost=lost) as reading,
        ):
            yield reading

    @contextmanager
    def read_upright(self, like: "PageReading | None" = None) -> "Iterator[PageReading]":
        """Turned so that its text is level, or else as far as a page that differs only in some words."""
        turn = like.turn if like else 0
        with self.read(turn) as reading:
            if like or not (turn := reading.turn_to_upright()):
                if not like:
                    RECENT_TEXTS.remember(self, reading)
                yield reading
                return
        with self.read(turn) as reading:
            yield reading


@dataclass(frozen=True)
class Survey:
    """What can be known of a document without reading its pages."""

    page_count: int
    numbers: Sequence[int]
    fingerprints: Mapping[int, str]
    items: Sequence[Item]
    has_area_to_compare: bool = True


def survey(request: FileRequest) -> Survey:
    from pytest_pdfcmp._engine.document_items import document_items, with_lost_items
    from pytest_pdfcmp._pdf.fingerprints import page_fingerprints
    from pytest_pdfcmp._snapshot.redaction import unpack_lost

    with request.opened() as file:
        count, structure = len(file.document), file.structure
        numbers = request.options.kept_pages(count)
        # Format 1 has fingerprints of another kind.
        has_fingerprints = file.needed_no_repair and not request.as_format_1
        fingerprints = page_fingerprints(structure, numbers) if structure and has_fingerprints else {}
        items = document_items(file, request.options, as_format_1=request.as_format_1, as_revision_1=False)
        has_area = any(_has_area_to_compare(file, number, request.options) for number in numbers)
    if request.lost:
        items = with_lost_items(items, unpack_lost(request.lost, None), request.options)
    return Survey(count, numbers, fingerprints, items, has_area)


def _has_area_to_compare(file: "PdfFile", number: int, options: Options) -> bool:
    from pytest_pdfcmp._pdf.document import open_page

    if not options.only_regions:
        return True
    with open_page(file.document, number, file.user_unit(number)) as page:
        paper = Box(0, 0, *page.frame[:2])
    return any(box.overlaps(paper) for box in options.compared_boxes(number, len(file.document)))


def read_revision_1_items(request: FileRequest) -> list[Item]:
    from pytest_pdfcmp._engine.document_items import document_items

    with request.opened() as file:
        return document_items(file, request.options, as_format_1=request.as_format_1, as_revision_1=True)


def read_entry(request: PageRequest) -> StoredPage:
    from pytest_pdfcmp._snapshot.encoding import encode_page

    with request.read() as reading:
        RECENT_TEXTS.restore(request, reading)
        return encode_page(reading.signature(), request.number, request.fingerprint)


def read_entry_and_plan(request: PageRequest) -> "tuple[StoredPage, PagePlan]":
    """Both from one reading of the page."""
    from pytest_pdfcmp._engine.redaction.finding import plan_page
    from pytest_pdfcmp._snapshot.encoding import encode_page

    with request.read() as reading:
        RECENT_TEXTS.restore(request, reading)
        plan = plan_page(reading, request.file.open(), request.file.options)
        return encode_page(reading.signature(), request.number, request.fingerprint), plan


def read_plan(request: PageRequest) -> "PagePlan":
    from pytest_pdfcmp._engine.redaction.finding import plan_page

    with request.read() as reading:
        return plan_page(reading, request.file.open(), request.file.options)


def screen_pages(old: PageRequest, new: PageRequest) -> "PassedTrial | MaskedEdit | None":
    """What their content streams show, without reading or drawing either page."""
    from pytest_pdfcmp._engine.same_values import MaskedEdit
    from pytest_pdfcmp._pdf.value_edits import value_edit
    from pytest_pdfcmp._snapshot.redaction import unpack_lost

    runs = _compare_runs(old, new)
    if _are_exactly_the_same(old, new, runs):
        return PassedTrial(is_exact=True)
    if not runs or not runs.unlike:
        return None
    lines, tolerance = unpack_lost(old.lost, old.number).lines, new.file.options.position_tolerance
    if not lines or not (edit := value_edit(runs, old.file.open(), new.file.open(), tolerance)):
        return None
    return MaskedEdit((lines.surroundings, edit.key), edit.lengths, lines.texts)


def try_pages(old: PageRequest, new: PageRequest, old_words: str) -> Trial:
    """`old_words` is from the old page's entry."""
    runs = _compare_runs(old, new)
    if _are_exactly_the_same(old, new, runs):
        return PassedTrial(is_exact=True)

    from pytest_pdfcmp._engine.close_look import try_readings

    with new.read_upright() as after, old.read_upright(like=after if runs else None) as before:
        return try_readings(before, after, new.file.options, runs=runs, old_words=old_words)


def _are_exactly_the_same(old: PageRequest, new: PageRequest, runs: "Runs | None") -> bool:
    return runs is not None and not runs.unlike and old.lost == new.lost


def _compare_runs(old: PageRequest, new: PageRequest) -> "Runs | None":
    from pytest_pdfcmp._pdf.text_runs import compare_runs

    if not (old.fingerprint and new.fingerprint):
        return None
    redacted = bool(old.lost), bool(new.lost)
    return compare_runs(old.file.open(), old.number, new.file.open(), new.number, redacted=redacted)


def try_entries(
    old: StoredPage, new: StoredPage, request: PageRequest, page_counts: tuple[int, int]
) -> float | StoredPage:
    """The similarity of two pages that match, or else the new entry as it was compared."""
    from pytest_pdfcmp._compare.pipeline import similarity_if_same
    from pytest_pdfcmp._compare.tiles.looking import look_at_tiles, stored_elements
    from pytest_pdfcmp._engine.item_revisions import is_revision_1
    from pytest_pdfcmp._engine.page_reading import page_reading
    from pytest_pdfcmp._snapshot.encoding import encode_page

    options = request.file.options
    before = stored_elements(old, options, page_counts[0])
    # Each entry has its own revision, since an update keeps those that still match.
    if not request.file.as_format_1 and is_revision_1(before.page.items):
        with (
            request.file.opened() as file,
            page_reading(file, new.number, options, as_revision_1=True) as reading,
        ):
            new = encode_page(reading.signature(), new.number, "")
    similarity = similarity_if_same(
        before,
        stored_elements(new, options, page_counts[1]),
        options,
        lambda looks: [look_at_tiles(look, old, new, options.checks) for look in looks],
    )
    return new if similarity is None else similarity


def read_elements(request: PageRequest) -> PageElements:
    with request.read_upright() as reading:
        return reading.elements_with_outlines()


def take_look(
    old: PageRequest, new: PageRequest, look: "LookRequest", doubtful: Sequence[Box] | None
) -> "LookResult":
    from pytest_pdfcmp._compare.pixels.look import look_closely

    with old.read(look.old.turn) as before, new.read(look.new.turn) as after:
        return look_closely(look, before.canvas, after.canvas, doubtful)


def draw_page(request: PageRequest) -> bytes:
    """A picture of the page, for the report."""
    from pytest_pdfcmp._engine.page_pictures import page_picture

    with request.read() as reading:
        return page_picture(reading)


def find_mask_matches(request: PageRequest) -> "list[MaskMatch]":
    from pytest_pdfcmp._snapshot.mask_matches import matches_in_items, matches_in_text
    from pytest_pdfcmp._snapshot.redaction import unpack_lost
    from pytest_pdfcmp._snapshot.signing import is_ignored

    options = request.file.options
    with request.read() as reading:
        items = [item for item in reading.unmasked_items if not is_ignored(item.box, reading.regions)]
        return [
            *unpack_lost(request.lost, request.number).matches,
            *matches_in_text(reading.text, options),
            *matches_in_items(items, options),
        ]


def read_contents(request: PageRequest) -> "PageContents":
    from pytest_pdfcmp._engine.page_contents import page_contents

    with request.read() as reading:
        return page_contents(reading)


def read_attached_files(request: FileRequest) -> dict[str, bytes]:
    from pytest_pdfcmp._pdf.attachments import read_associated_files, read_attachments

    file = request.open()
    files = list(read_attachments(file.document, None))
    if file.structure:
        files[:0] = read_associated_files(file.structure, range(1, len(file.document) + 1))
    return {found.name: found.content for found in files}
