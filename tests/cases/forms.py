"""Changes to form fields, also in files that lost their form to a merge."""

import warnings

import documents
from pikepdf import Dictionary, Name
from reportlab.lib.colors import black, white

from cases.parts import DATE, form, sheet
from cases.registry import harmless, regression


def rewritten(pdf, edit):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This document has .* not reachable from /AcroForm")
        return documents.rewritten(pdf, edit)


def merged(pdf):
    """As pypdf and pikepdf leave pages that they copy: with their widgets, and no /AcroForm."""
    return rewritten(pdf, lambda pdf: pdf.Root.__delitem__("/AcroForm"))


def with_field_entries(**entries):
    def edit(pdf):
        for key, value in entries.items():
            pdf.Root.AcroForm.Fields[0][f"/{key}"] = value

    return rewritten(form("textfield"), edit)


def inheriting(**entries):
    """A widget that draws nothing, under a field that is in no form."""

    def edit(pdf):
        parent = pdf.make_indirect(Dictionary(**{"FT": Name.Tx, "T": "total"} | entries))
        widget = Dictionary(Subtype=Name.Widget, Rect=[40, 200, 140, 220], F=4, Parent=parent)
        parent.Kids = pdf.pages[0].Annots = [pdf.make_indirect(widget)]

    return rewritten(sheet(), edit)


def showing_only(total):
    """As pypdf leaves the widget of a field with several: with its appearance, and no name or value."""

    def edit(pdf):
        for key in ("/T", "/V", "/DV", "/FT"):
            del pdf.pages[0].Annots[0][key]

    return rewritten(merged(form("textfield", value=total)), edit)


def with_form_style(style):
    def edit(pdf):
        del pdf.Root.AcroForm.Fields[0].DA
        pdf.Root.AcroForm.DA = style

    return rewritten(form("textfield"), edit)


regression("merged field shows another total", showing_only, "1,204.50", "9,999.99", "1,204.50 -> 9,999.99")
regression(
    "merged field turns black",
    lambda colour: merged(form("textfield", value="42", fillColor=colour)),
    white,
    black,
    "looks different",
)
regression(
    "merged field inherits another value",
    lambda total: inheriting(V=total),
    "1,204.50",
    "9,999.99",
    '"total" 1,204.50 -> 9,999.99',
)
regression("merged field inherits read-only", lambda flags: inheriting(Ff=flags), 0, 1, "read-only")
regression(
    "merged list loses a choice",
    lambda choices: inheriting(FT=Name.Ch, Opt=choices),
    ["EUR", "GBP"],
    ["EUR"],
    "GBP",
)
harmless(
    "masked date in a merged field",
    lambda date: merged(form("textfield", value=date)),
    "1 May 2026",
    "28 June 2026",
    ignore_text=DATE,
)
regression(
    "typing into a field turns white",
    lambda style: with_field_entries(DA=style),
    "/Helv 12 Tf 0 g",
    "/Helv 12 Tf 1 g",
    "#000000 -> Helvetica 12 pt #ffffff",
)
regression("the form's font shrinks", with_form_style, "/Helv 12 Tf 0 g", "/Helv 2 Tf 0 g", "Helvetica 2 pt")
regression("typing into a field is centred", lambda side: with_field_entries(Q=side), 0, 1, "centre")
harmless(
    "a field's style written otherwise",
    lambda style: with_field_entries(DA=style),
    "/Helv 12 Tf 0 g",
    "0 0 0 rg/Helv 12.0 Tf",
)
regression(
    "field resets to another value",
    lambda total: with_field_entries(DV=total),
    "1,204.50",
    "9,999.99",
    "default value: 1,204.50 -> 9,999.99",
)
