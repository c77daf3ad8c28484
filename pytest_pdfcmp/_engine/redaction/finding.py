"""Finds all that the masks cover on a page, and works out its edit. It runs in a worker."""

import pickle
import re
from collections.abc import Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.pixels.look import code_tones
from pytest_pdfcmp._compare.pixels.views import REGION_MARGIN, SCALE
from pytest_pdfcmp._engine.masked_lines import masked_lines
from pytest_pdfcmp._engine.page_reading import PageReading
from pytest_pdfcmp._engine.redaction.imprints import imprint_of
from pytest_pdfcmp._engine.redaction.masked_glyphs import MaskedGlyphs
from pytest_pdfcmp._engine.redaction.plans import TOO_DAMAGED, Masker, PagePlan
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.drawing import CONTENT
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.redaction import Lost
from pytest_pdfcmp._pdf.codes import MIN_BARS, QUIET_ZONE, Code, read_codes
from pytest_pdfcmp._pdf.document import PdfFile
from pytest_pdfcmp._pdf.objects import MAX_RECTANGLE_SEGMENTS
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.pages import PageRedactor, PageTargets
from pytest_pdfcmp._pdf.redaction.targets import CodeStandIn, Targets
from pytest_pdfcmp._pdf.redaction.text_state import FontCache
from pytest_pdfcmp._pdf.structure import entry
from pytest_pdfcmp._snapshot.mask_matches import matches_in_items, matches_in_text
from pytest_pdfcmp._snapshot.signing import is_ignored, masked_text

_EVERYTHING = Options(ignore_text=(re.compile(".+", re.DOTALL),))


def plan_page(reading: PageReading, file: PdfFile, options: Options) -> PagePlan:
    """Call it before the page's signature is made."""
    masker, glyphs, in_appearances = Masker(options.ignore_text), MaskedGlyphs(), MaskedGlyphs()
    glyphs.add(reading.texts.glyphs, reading.text)
    glyphs.add(reading.texts.glyphs_beyond, reading.texts.beyond)
    targets = PageTargets(Targets(glyphs.placed), len(reading.objects.graphics))
    _target_marks(reading, masker, targets.content)
    _target_annotations(reading, in_appearances, targets)

    matches = [*matches_in_text(reading.text, options), *matches_in_items(reading.unmasked_items, options)]
    has_marks = bool(targets.content.erased_marks or targets.content.patches)
    is_drawn = bool(glyphs.cut or has_marks or targets.appearances or targets.erased_annotations)
    # Whether clipped text counts as hidden depends on its shapes, so only the close look can tell.
    is_clipped = any(ink.overlaps(hole) for ink, _ in reading.clipping[0] for hole in glyphs.holes)
    is_plain = not (has_marks or targets.appearances or targets.erased_annotations or is_clipped)
    plan = PagePlan(
        has_match=is_drawn or bool(matches),
        lost=Lost(
            glyphs.blanks,
            in_appearances.blanks,
            (),
            reading.page.fonts if glyphs.cut else None,
            matches,
            masked_lines(reading) if is_plain else None,
            list(reading.text.letter_spacings(masked=True).values()),
        ),
        items=reading.items,
        cut=glyphs.cut | in_appearances.cut,
        imprint=imprint_of(reading, glyphs.cut, glyphs.holes) if is_plain else None,
    )
    try:
        if not file.structure:
            raise RedactionError(TOO_DAMAGED)
        page, fonts = file.structure.pages[reading.number - 1], file.memo.setdefault(FontCache, FontCache())
        redraws_fields = entry(file.structure.pdf.Root, "/AcroForm", "/NeedAppearances") is True
        redactor = PageRedactor(page, reading.opened.to_display, masker, fonts)
        edit = redactor.edit(targets, redraws_fields=redraws_fields)
    except RedactionError as error:
        return replace(plan, obstacle=str(error))
    values = {*glyphs.values, *in_appearances.values, *masker.values}
    return replace(plan, has_match=plan.has_match or bool(edit), edit=pickle.dumps(edit), values=values)


def covered_codes(reading: PageReading, masker: Masker) -> list[Code]:
    """The barcodes that a pattern matches, or that lie in an ignored region."""
    codes = reading.codes_among(reading.marks) if reading.regions else reading.codes
    return [
        code
        for code in [*codes, *_codes_beyond(reading, codes)]
        if is_ignored(code.item.box, reading.regions) or PLACEHOLDER in masker(code.item.value)
    ]


def _codes_beyond(reading: PageReading, on_page: Sequence[Code]) -> list[Code]:
    """Those that lie off the page, or that its edge cuts, are in the file all the same."""
    page = Box(0, 0, *reading.opened.frame[:2]).grown(QUIET_ZONE)
    known = {number for code in on_page for number in code.members}
    marks = [mark for mark in reading.marks if mark.number not in known]
    beyond = {mark.number for mark in marks if mark.box.area and not page.encloses(mark.box)}
    if not beyond:
        return []
    marks = [mark for mark in marks if mark.number in beyond or not mark.bitmap]
    codes = read_codes(marks, reading.canvas, Box.union(mark.box for mark in marks), {})
    reading.canvas.show(CONTENT)
    return codes


def _target_marks(reading: PageReading, masker: Masker, targets: Targets) -> None:
    regions = [region.grown(REGION_MARGIN) for region in reading.regions]
    if regions:
        # The lines of a grid are one object, and one of them may lie outside.
        outside = {mark.number for mark in reading.marks if not _lies_in(mark, regions)}
        targets.erased_marks = {mark.number for mark in reading.marks} - outside
    for code in covered_codes(reading, masker):
        box = code.item.box
        assert box
        members = [mark for mark in reading.marks if mark.number in code.members - targets.erased_marks]
        for picture in (mark for mark in members if mark.bitmap):
            if is_ignored(box, reading.regions):
                parts = [box.grown(1).within(region) for region in reading.regions if region.overlaps(box)]
                targets.patches.setdefault(picture.number, []).extend(parts)
            elif reading.is_more_than_a_code(picture):
                targets.patches.setdefault(picture.number, []).append(box.grown(1))
        members = [mark for mark in members if mark.number not in targets.patches]
        if members and not is_ignored(box, reading.regions):
            _replace_code(reading, box, members, targets)


def _lies_in(mark: Mark, regions: Sequence[Box]) -> bool:
    return mark.box.area > 0 and any(region.encloses(mark.box) for region in regions)


def _replace_code(reading: PageReading, box: Box, members: Sequence[Mark], targets: Targets) -> None:
    dark, light = code_tones(reading.canvas, box, SCALE)
    stand_in = CodeStandIn(box, dark, light if members[0].bitmap else None)
    targets.codes.setdefault(members[-1].number, []).append(stand_in)
    targets.erased_marks.update(mark.number for mark in members)
    # Some producers draw the light modules too, and those alone give the payload.
    inside = [mark for mark in reading.marks if mark.paint.is_white and box.grown(1).encloses(mark.box)]
    light_marks = [mark for mark in inside if mark.box.area < box.area / 2 or _bar_count(mark) >= MIN_BARS]
    # A few are the ground of a logo, which is still compared.
    if sum(map(_bar_count, light_marks)) >= MIN_BARS:
        targets.erased_marks.update(mark.number for mark in light_marks)


def _bar_count(mark: Mark) -> int:
    return max(1, mark.segments // MAX_RECTANGLE_SEGMENTS)


def _target_annotations(reading: PageReading, found: MaskedGlyphs, targets: PageTargets) -> None:
    for index, item in reading.annotations.items():
        if is_ignored(item.box, reading.regions):
            targets.erased_annotations.append(index)
            continue
        text = reading.appearance_texts.get(item.box) if item.box and item.check != Kind.LINKS else None
        if not (reading.has_masked_value(item) or (text and (text.matches or text.dropped))):
            continue
        first = len(found.placed)
        if text and item.box:
            # A field may show its masked value in another form.
            is_all_masked = reading.has_masked_value(item) and not text.matches
            drawn = reading.appearance_glyphs[item.box]
            found.add(drawn, masked_text(text.content, _EVERYTHING, []) if is_all_masked else text)
        targets.appearances[index] = Targets(found.placed[first:])
