"""Other ways to write the same page."""

import pikepdf
from documents import drawn, rewritten, scan, showing, together, writing
from reportlab.lib.pagesizes import A4, A5

from cases.parts import (
    box,
    in_larger_units,
    inside_a_form,
    letter_by_letter,
    line,
    logo,
    moved_origin,
    photo,
    sheet,
    stored_sideways,
    styled,
    transformed,
)
from cases.registry import CASES, Case, harmless


def rewrite(name, edit=None, **save_options):
    base = lambda: sheet(box(), line(0.5, "#999999", y=250), showing(photo(), (260, 300, 100, 100)))  # noqa: E731
    CASES.append(Case(name, False, lambda: (base(), rewritten(base(), edit, **save_options))))


rewrite("stored sideways with /Rotate", stored_sideways)
rewrite("origin moved", moved_origin)
rewrite("drawn in larger units", in_larger_units)
rewrite("wrapped in a form object", inside_a_form)
rewrite("shifted by 0.02 pt", transformed("1 0 0 1 0.02 -0.02"))
rewrite("page size rounded", lambda pdf: setattr(pdf.pages[0], "MediaBox", [0, 0, 419.53, 595.28]))
rewrite("crop box spelled out", lambda pdf: setattr(pdf.pages[0], "CropBox", pdf.pages[0].MediaBox))
rewrite("corners of the page box swapped", lambda pdf: setattr(pdf.pages[0], "MediaBox", [*A5, 0, 0]))
rewrite(
    "page clipped to itself", lambda pdf: pdf.pages[0].contents_add(b"0 0 420 596 re W n\n", prepend=True)
)
rewrite("saved in QDF form", qdf=True)
rewrite(
    "unused font added",
    lambda pdf: pdf.pages[0].add_resource(pikepdf.Dictionary(Type=pikepdf.Name.Font), pikepdf.Name.Font),
)
harmless(
    "white background painted",
    lambda layers: drawn(together(*layers, writing("Terms"))),
    [],
    [box(0, 0, *A4, "#ffffff")],
)
harmless("drawn letter by letter", sheet, styled(), letter_by_letter)
harmless(
    "size set by the text matrix",
    sheet,
    styled(),
    styled(size=1, before=lambda run: run.setTextTransform(12, 0, 0, 12, 40, 400)),
)
harmless("trailing spaces", lambda text: sheet(styled(text)), "Handle with care", "Handle with care   ")
harmless("no-break spaces", lambda text: sheet(styled(text)), "Pay 10 EUR", "Pay 10\xa0EUR")
harmless(
    "grey for RGB black",
    lambda before: sheet(styled(before=before)),
    lambda run: run.setFillColorRGB(0, 0, 0),
    lambda run: run.setFillGray(0),
)
harmless("rule drawn as a thin box", sheet, line(1), box(40, 299.5, 300, 1, "#000000"))
harmless("colour rounded", lambda color: sheet(box(color=color)), "#f7f4ee", "#f6f4ef")
harmless("text off the page", lambda text: sheet(writing(text, x=900)), "run 1", "run 2")
harmless(
    "lossless picture stored as JPEG",
    lambda quality: sheet(showing(photo(), (40, 200, 120, 120), quality)),
    None,
    90,
)
harmless(
    "logo saved at quality 60", lambda quality: sheet(showing(logo(5), (40, 200, 22, 22), quality)), 95, 60
)
harmless(
    "72 dpi scan saved at quality 60",
    lambda quality: drawn(showing(scan(stamp=True).resize((595, 842)), quality=quality)),
    92,
    60,
)
harmless(
    "scan saved at quality 50", lambda quality: drawn(showing(scan(stamp=True), quality=quality)), 92, 50
)
