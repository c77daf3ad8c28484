"""Hands open pages to the close look. It runs in a worker."""

from collections.abc import Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.looks import LookRequest, LookResult
from pytest_pdfcmp._compare.pipeline import similarity_if_same
from pytest_pdfcmp._compare.pixels.look import look_closely
from pytest_pdfcmp._engine.page_reading import PageReading
from pytest_pdfcmp._engine.redaction.masked_glyphs import masked_values
from pytest_pdfcmp._engine.trials import FailedTrial, PassedTrial, Trial
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._pdf.text_runs import Runs, boxes_of_runs
from pytest_pdfcmp._snapshot.encoding import decode_page
from pytest_pdfcmp._snapshot.entries import StoredPage

# In points, around a run of text. A font's own figures may understate how far its glyphs reach.
RUN_MARGIN = 6


def try_readings(
    old: PageReading, new: PageReading, options: Options, *, runs: Runs | None, old_words: str
) -> Trial:
    doubtful = _doubtful_boxes(old, new, runs) if runs and old.turn == new.turn else None
    taken: list[tuple[LookRequest, LookResult]] = []

    def close_look(looks: Sequence[LookRequest]) -> list[LookResult]:
        taken[:] = [(look, look_closely(look, old.canvas, new.canvas, doubtful)) for look in looks]
        return [result for _, result in taken]

    is_masked = bool(new.text.matches or new.text.dropped)
    if is_masked and doubtful is not None and old_words and not new.appearances and not new.turn:
        # The snapshot spares a reading of the old page, but only a fresh one may fail it.
        if old.objects.uses_generic_font:
            assert old.text  # Before anything is drawn, which may bend a stand-in font.
        stored = decode_page(StoredPage(old.number, "", words=old_words))
        spacings = old.recorded_letter_spacings(stored.spans)
        before = replace(
            new.elements, number=old.number, page=stored, regions=old.regions, letter_spacings=spacings
        )
        if similarity_if_same(before, new.elements, options, close_look) == 1:
            return PassedTrial(masked_values=masked_values(new.text))
        old.canvas.zoom = new.canvas.zoom
    # Both texts are read before anything is drawn.
    assert old.text
    assert new.text
    elements = old.elements_with_outlines(), new.elements_with_outlines()
    similarity = similarity_if_same(*elements, options, close_look)
    if similarity is None:
        return FailedTrial(*elements, doubtful, taken)
    return PassedTrial(similarity, masked_values=masked_values(new.text))


def _doubtful_boxes(old: PageReading, new: PageReading, runs: Runs) -> list[Box] | None:
    before = boxes_of_runs(runs.old, runs.unlike, old.objects)
    after = boxes_of_runs(runs.new, runs.unlike, new.objects)
    if before is None or after is None or len(before) != len(after):
        return None
    boxes = [Box.union(pair).grown(RUN_MARGIN) for pair in zip(before, after, strict=True)]
    return [Box.union(boxes)] if len(boxes) > 8 else boxes
