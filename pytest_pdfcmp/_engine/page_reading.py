"""Reads an open page, one part at a time and each only when it is asked for. It runs in a worker."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial

from pytest_pdfcmp._engine.item_revisions import REVISION_2
from pytest_pdfcmp._engine.page_problems import invisible_text, read_problems
from pytest_pdfcmp._engine.page_text import PageText
from pytest_pdfcmp._engine.printing import printout_facts, undrawn_layer_facts
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.drawing import CONTENT
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.geometry import Box, turned_on_page
from pytest_pdfcmp._model.marks import MAX_CARRIER_AREA, Mark
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER, Clues, Page, PageProblem, Signature, Span, rows_of
from pytest_pdfcmp._model.page_parts import Item, Layers, LetterSpacing
from pytest_pdfcmp._model.redaction import Lost
from pytest_pdfcmp._pdf import text_problems
from pytest_pdfcmp._pdf.appearances import Glyphs, glyphs_by_box, read_appearances
from pytest_pdfcmp._pdf.canvas import PageCanvas
from pytest_pdfcmp._pdf.codes import Code, read_codes, redacted_codes
from pytest_pdfcmp._pdf.data import formless_widgets, has_drawn_annotations, joined_links, read_page_items
from pytest_pdfcmp._pdf.document import OpenPage, PdfFile, open_page
from pytest_pdfcmp._pdf.layers import default_state_facts, has_print_layers, layer_names, undrawn_layer_names
from pytest_pdfcmp._pdf.marks import read_marks
from pytest_pdfcmp._pdf.mirroring import mirrored_spans
from pytest_pdfcmp._pdf.objects import read_objects
from pytest_pdfcmp._pdf.opacity import group_opacities
from pytest_pdfcmp._pdf.outlines import font_outlines
from pytest_pdfcmp._pdf.page_copies import annotations_alone
from pytest_pdfcmp._pdf.page_labels import page_label
from pytest_pdfcmp._pdf.pixels import mend_quirks, render_layers
from pytest_pdfcmp._pdf.print_facts import page_facts
from pytest_pdfcmp._pdf.printouts import digest_of_annotation, print_only_annotations
from pytest_pdfcmp._pdf.structure import entry, listed
from pytest_pdfcmp._problems.clues import page_clues
from pytest_pdfcmp._snapshot.item_masks import masked_item
from pytest_pdfcmp._snapshot.redaction import restored_items, turned
from pytest_pdfcmp._snapshot.signing import MaskedText, is_ignored, masked_items, sign_page
from pytest_pdfcmp._snapshot.spans import glyph_digest

# A page is read turned when so many of its glyphs, and this share of them, run in one other direction.
MIN_TURNING_GLYPHS, MIN_TURNING_SHARE = 40, 2 / 3
# Of a glyph's width: how far its ink may reach beyond its place.
MAX_INK_OVERHANG = 0.3


@contextmanager
def page_reading(
    file: PdfFile,
    number: int,
    options: Options,
    as_format_1: bool = False,
    *,
    as_revision_1: bool = False,
    turn: int = 0,
    lost: Lost | None = None,
) -> Iterator["PageReading"]:
    unit = file.user_unit(number)
    as_revision_1 |= as_format_1
    with (
        open_page(file.document, number, unit, turn) as page,
        annotations_alone(page, number, unit, () if as_revision_1 else formless_widgets(page)) as widgets,
    ):
        yield PageReading(
            file,
            replace(page, formless_widgets=widgets),
            number,
            unit=unit,
            options=options,
            as_format_1=as_format_1,
            as_revision_1=as_revision_1,
            turn=turn,
            lost=lost,
        )


class PageReading:
    """With `as_format_1` or `as_revision_1`, it leaves out what that did not know, and draws as it did.

    With `lost`, the page is a redacted one, and reads as its original did.
    """

    def __init__(
        self,
        file: PdfFile,
        opened: OpenPage,
        number: int,
        *,
        unit: float,
        options: Options,
        as_format_1: bool,
        as_revision_1: bool,
        turn: int,
        lost: Lost | None,
    ) -> None:
        self.opened, self.number, self.turn = opened, number, turn
        self._file, self._unit, self._options, self._as_format_1 = file, unit, options, as_format_1
        self._as_revision_1 = as_revision_1
        self._root = file.structure.pdf.Root if file.structure else None
        self._parsed = file.structure.pages[number - 1] if file.structure else None
        self._box = Box(0, 0, *opened.frame[:2])
        self.objects = read_objects(opened)
        file.needs_restart |= self.objects.uses_generic_font or has_drawn_annotations(opened)
        if not as_format_1:
            mend_quirks(self.objects)
        self.canvas = PageCanvas(opened, self.objects)
        displayed = self._box.turned(turn)
        size, page_count = (displayed.width, displayed.height), len(file.document)
        self.regions = [turned_on_page(box, size, turn) for box in options.masked_boxes(number, page_count)]
        ignored = [turned_on_page(box, size, turn) for box in options.ignored_boxes(number, page_count)]
        self._lost = turned(lost or Lost(), size, turn)
        self._texts = PageText(opened, self.objects, options, self.regions, self._lost, ignored=ignored)

    @property
    def texts(self) -> PageText:
        self.canvas.show(CONTENT)  # PDFium reads no text that is switched off.
        return self._texts

    @cached_property
    def text(self) -> MaskedText:
        return self.texts.on_page

    @cached_property
    def page(self) -> Page:
        text = self.text  # Before anything is drawn, which may bend a stand-in font.
        fonts = self.objects.fonts if self._lost.fonts is None else tuple(self._lost.fonts)
        return Page(
            frame=self.opened.frame,
            spans=text.spans,
            items=self.items,
            glyph_digest=glyph_digest(text.content, text.spans, text.masked_origins),
            fonts=() if self._as_format_1 else fonts,
        )

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return masked_items(self.unmasked_items, self._options, self.regions)

    @cached_property
    def unmasked_items(self) -> list[Item]:
        annotations = {index: self._with_shown_text(item) for index, item in self.annotations.items()}
        items = list((annotations | self._print_only(annotations)).values())
        if not self._as_format_1:
            items = [*joined_links(items), *(code.item for code in self.codes), *self._facts()]
        return restored_items(items, self._lost)

    def turn_to_upright(self) -> int:
        """How far to turn the page for most of its text to be level. One turned label does not turn it."""
        counts = {angle: len(glyphs) for angle, glyphs in self.text.content.glyphs.items()}
        angle = max(counts, key=counts.__getitem__, default=0)
        is_plain = angle == self.opened.frame.rotation or counts.get(angle, 0) >= MIN_TURNING_GLYPHS
        is_turned = angle % 90 == 0 and counts.get(angle, 0) > MIN_TURNING_SHARE * sum(counts.values())
        return int(-angle % 360) if is_plain and is_turned else 0

    @cached_property
    def elements(self) -> PageElements:
        page = self.page
        members = {code.item.box: code.members for code in self.codes if code.item.box}
        marks = self.marks if Kind.GRAPHICS in self._options.checks else ()
        inked = (box.grown(MAX_INK_OVERHANG * min(box.width, box.height)) for box in self.text.dropped)
        reaching_out = [box for box in inked if not self._is_within_a_region(box)]
        return PageElements(
            self.number,
            page,
            self.regions,
            marks,
            members,
            self.appearances,
            letter_spacings=self.recorded_letter_spacings(page.spans)
            if self._lost.blanks
            else self.text.letter_spacings(masked=True),
            ignored_glyphs=reaching_out,
            turn=self.turn,
        )

    def elements_with_outlines(self) -> PageElements:
        return replace(
            self.elements,
            outlines=font_outlines(self.objects, self.page.spans, self._file.memo),
            opacities=group_opacities(self.objects, self.page.spans),
            mirrored=mirrored_spans(self.objects, self.page.spans),
            letter_spacings={**self.text.letter_spacings(masked=False), **self.elements.letter_spacings},
        )

    def recorded_letter_spacings(self, spans: Sequence[Span]) -> dict[Span, LetterSpacing]:
        """Those of the masked spans of a redacted page. None is known once another mask was added."""
        masked, recorded = [span for span in spans if span.masked], self._lost.letter_spacings
        return dict(zip(masked, recorded, strict=True)) if len(masked) == len(recorded) else {}

    @cached_property
    def marks(self) -> list[Mark]:
        return read_marks(self.objects)

    @cached_property
    def codes(self) -> list[Code]:
        if self._as_format_1:
            return []
        marks = [mark for mark in self.marks if not is_ignored(mark.box, self.regions)]
        return [*self.codes_among(marks), *redacted_codes(self._lost, marks, self.objects)]

    def codes_among(self, marks: Sequence[Mark]) -> list[Code]:
        codes = read_codes(marks, self.canvas, self._box, self._file.memo)
        self.canvas.show(CONTENT)
        return codes

    @cached_property
    def appearances(self) -> dict[Box, tuple[Span, ...]]:
        """The words that each field and annotation draws, by its rectangle."""
        return {box: text.spans for box, text in self.appearance_texts.items()}

    @cached_property
    def appearance_texts(self) -> dict[Box, MaskedText]:
        return self.texts.of_appearances(self.appearance_glyphs, self._drawn_boxes)

    @cached_property
    def appearance_glyphs(self) -> dict[Box, Glyphs]:
        if not self._drawn_boxes or self._as_format_1:
            return {}
        return glyphs_by_box(read_appearances(self.opened, self.number, self._unit), self._drawn_boxes)

    @cached_property
    def _drawn_boxes(self) -> list[Box]:
        return [item.box for item in self.annotations.values() if item.box and item.check != Kind.LINKS]

    @cached_property
    def clipping(self) -> tuple[Sequence[tuple[Box, Box]], Sequence[Box]]:
        return text_problems.clipped_texts(self.objects)

    def problems(self) -> list[PageProblem]:
        return [*read_problems(self, len(self._file.document)), *self._invisible_text(None)]

    def _invisible_text(self, layers: Layers | None) -> list[PageProblem]:
        return invisible_text(self, layers, is_redacted=bool(self._lost.blanks))

    def clues(self) -> Clues:
        marks = [mark for mark in self.marks_but_codes() if not is_ignored(mark.box, self.regions)]
        return page_clues(self.page, marks, self.regions, partial(page_label, self.opened.document))

    def signature(self) -> Signature:
        """Ask for it last, since drawing the grids alters the page's objects."""
        page = self.page
        if not self._as_revision_1:
            page = replace(page, items=(*page.items, REVISION_2))
        problems = [] if self._as_format_1 else read_problems(self, len(self._file.document))
        clues = None if self._as_revision_1 else self.clues()
        marks = self.marks_but_codes()
        self.canvas.show(CONTENT)
        layers = render_layers(self.opened, self.objects, self._as_format_1)
        problems += [] if self._as_format_1 else self._invisible_text(layers)
        return sign_page(
            page, self.text, layers, marks=marks, regions=self.regions, problems=problems, clues=clues
        )

    def _is_within_a_region(self, box: Box) -> bool:
        return any(region.encloses(box) for region in self.regions)

    def marks_but_codes(self) -> list[Mark]:
        members = {number for code in self.codes for number in code.members}
        # A picture may hold much else beside its code.
        return [mark for mark in self.marks if mark.number not in members or self.is_more_than_a_code(mark)]

    def is_more_than_a_code(self, mark: Mark) -> bool:
        areas = (code.item.box.area for code in self.codes if code.item.box and mark.number in code.members)
        return mark.box.area > MAX_CARRIER_AREA * sum(areas)

    @cached_property
    def annotations(self) -> dict[int, Item]:
        """Links and fields too, by their index on the page."""
        return read_page_items(
            self.opened,
            self._parsed,
            entry(self._root, "/AcroForm"),
            self._file.structure.pages if self._file.structure else (),
            as_format_1=self._as_format_1,
            as_revision_1=self._as_revision_1,
        )

    @cached_property
    def _has_print_layers(self) -> bool:
        return has_print_layers(self._root)

    def _print_only(self, items: Mapping[int, Item]) -> dict[int, Item]:
        """The fields and annotations that only print, each with a digest of what it puts on paper."""
        if self._as_revision_1:
            return {}
        indexes = items.keys() & print_only_annotations(self._parsed, self._has_print_layers)
        parsed, found = listed(entry(self._parsed, "/Annots")), {}
        with annotations_alone(self.opened, self.number, self._unit, indexes) as copy:
            for index in indexes:
                item = items[index]
                if copy and item.box:
                    digest = digest_of_annotation(copy, item.box, [*self.regions, *self._masked_lines(item)])
                    layers = layer_names(parsed[index])
                    look = f"{digest}, in layer {layers}" if layers else digest
                    found[index] = item._replace(details=(*item.details, ("look on printouts", look)))
        return found

    def _masked_lines(self, item: Item) -> list[Box]:
        """The lines of a field or annotation that a mask lets vary."""
        assert item.box
        is_masked, lines = self.has_masked_value(item), []
        for span in self.appearances.get(item.box, ()):
            if span.angle and (span.masked or is_masked):
                return [item.box]
            if span.masked or is_masked:
                lines.append(span.box.grown(1)._replace(left=item.box.left, right=item.box.right))
        return lines

    def has_masked_value(self, item: Item) -> bool:
        """A field may show its masked value in another form."""
        return item.check == Kind.FIELDS and PLACEHOLDER in masked_item(item, self._options).value

    def _with_shown_text(self, item: Item) -> Item:
        if self._as_format_1 or item.check == Kind.LINKS or not item.box:
            return item
        shown = " ".join(cell for row in rows_of(self.appearances.get(item.box, ())) for cell in row)
        details = dict(item.details)
        if item.check == Kind.ANNOTATIONS or details.get("kind") in ("signature", "button"):
            return item._replace(details=(*item.details, ("text", shown))) if shown else item
        is_typed = details.get("kind") in (None, "combo box") and "left out of the form" not in details
        is_on_screen = details.keys().isdisjoint(["hidden", "not shown on screen"])
        if is_typed and is_on_screen and item.value.strip() and not shown:
            return item._replace(details=(*item.details, ("drawn empty", "yes")))
        # Where a merge took its value, or the screen does not show it, only its words can name a change.
        is_unnamed = "left out of the form" in details and not item.value
        is_printed = "not shown on screen" in details and not self.has_masked_value(item)
        if (is_unnamed or is_printed) and shown not in ("", item.value) and not self._as_revision_1:
            return item._replace(details=(*item.details, ("text", shown)))
        return item

    def _facts(self) -> list[Item]:
        if self._parsed is None or Kind.DOCUMENT not in self._options.checks:
            return []
        facts = list(page_facts(self._parsed, self._file.memo, as_revision_1=self._as_revision_1))
        if not self._as_revision_1:
            facts += default_state_facts(self._root, self._parsed)
            undrawn = undrawn_layer_names(self._root, self._parsed)
            facts += undrawn_layer_facts(self.opened, self.number, self._unit, undrawn, self.regions)
            if self._has_print_layers:
                self.canvas.show(CONTENT)
                facts += printout_facts(self.opened, self.objects, self.text.spans, self.regions)
        return [Item(Kind.DOCUMENT.value, name, value) for name, value in facts]
