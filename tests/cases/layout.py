"""Changes to where words and pages are."""

from documents import drawn, flowed, prose, writing
from reportlab.lib.pagesizes import A5

from cases.parts import edited, sheet
from cases.registry import regression

regression("line moved by 1 pt", lambda x: sheet(writing("Signed", x=x, y=200)), 40, 41, "moved 1 pt right")
regression(
    "leading up by half a point", lambda step: flowed([prose(0, 90)], leading=step), 15, 15.5, "line spacing"
)
regression("ragged text justified", lambda way: flowed([prose(0, 90)], alignment=way), 0, 4, "re-aligned")
regression("narrower column", lambda margin: flowed([prose(0, 90)], margin=margin), 72, 110, "re-wrapped")
regression(
    "blank page at the end",
    lambda blanks: drawn(writing("Terms"), *[writing()] * blanks),
    0,
    1,
    "page 2 inserted",
)
regression(
    "margin cropped",
    edited(lambda pdf, cut: setattr(pdf.pages[0], "CropBox", [0, cut, *A5])),
    0,
    20,
    "page size changed",
)
regression(
    "UserUnit doubled",
    edited(lambda pdf, unit: setattr(pdf.pages[0], "UserUnit", unit)),
    1,
    2,
    "page size changed",
)
