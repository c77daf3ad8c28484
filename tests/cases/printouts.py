"""Changes that show only on paper, or only in some viewers."""

from documents import rewritten
from pikepdf import Dictionary, Name

from cases.parts import DATE, annotate, box, sheet
from cases.registry import harmless, regression
from pytest_pdfcmp import Region

PRINT_ONLY = {"Print": {"/PrintState": Name.ON}, "View": {"/ViewState": Name.OFF}}
SCREEN_ONLY = {"Print": {"/PrintState": Name.OFF}}
OFF_SCREEN = {"View": {"/ViewState": Name.OFF}}
SQUARE, TRIANGLE = b"60 310 30 30 re f", b"60 310 m 90 310 l 90 340 l 60 310 l f"
PRINT_AND_NO_VIEW = 36


def words(text):
    return b"BT /F1 12 Tf 5 5 Td (%s) Tj ET" % text.encode()


def with_layer(
    content=SQUARE,
    usage=PRINT_ONLY,
    *,
    state="OFF",
    events=("Print", "View"),
    beside=b"",
    stamp=None,
    box_at=300,
):
    """`events` are those at which a viewer is told to go by the layer's usage."""

    def edit(pdf):
        layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Copy", Usage=Dictionary(**usage)))
        rules = [Dictionary(Event=Name(f"/{e}"), Category=[Name(f"/{e}")], OCGs=[layer]) for e in events]
        pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(AS=rules, **{state: [layer]}))
        pdf.pages[0].Resources.Properties = Dictionary(L=layer)
        pdf.pages[0].contents_add(b"/OC /L BDC %s EMC %s" % (content, beside))
        if stamp:
            add_annotation(pdf, stamp, Subtype=Name.Stamp, F=4, OC=layer)

    return rewritten(sheet(box(y=box_at)), edit)


def add_annotation(pdf, content, **entries):
    resources = Dictionary(Font=pdf.pages[0].Resources.Font)
    appearance = pdf.make_stream(content, Subtype=Name.Form, BBox=[0, 0, 100, 20], Resources=resources)
    annotate(pdf, AP=Dictionary(N=appearance), **entries)


def printed_field(content):
    def edit(pdf):
        add_annotation(pdf, content, Subtype=Name.Widget, FT=Name.Tx, T="due", F=PRINT_AND_NO_VIEW)
        pdf.Root.AcroForm = Dictionary(Fields=pdf.pages[0].Annots)

    return rewritten(sheet(), edit)


def printed_stamp(content):
    return rewritten(
        sheet(), lambda pdf: add_annotation(pdf, content, Subtype=Name.Stamp, F=PRINT_AND_NO_VIEW)
    )


BARS = b"0 0 50 20 re f", b"0 0 90 20 re f"

regression("print-only drawing changes", with_layer, SQUARE, TRIANGLE, "only on printouts")
regression(
    "print-only words are lost", with_layer, words("COPY"), b"0 0 0 0 re W n " + words("COPY"), "COPY -> none"
)
regression(
    "print-only layer no longer prints",
    lambda events: with_layer(events=events),
    ("Print", "View"),
    (),
    "layer Copy",
)
regression(
    "layer switched off against its usage",
    lambda state: with_layer(usage={"View": {"/ViewState": Name.ON}}, state=state, events=()),
    "ON",
    "OFF",
    "hidden",
)
regression(
    "total moves into a layer that does not print",
    lambda parts: with_layer(parts[0], SCREEN_ONLY, state="ON", beside=parts[1]),
    (SQUARE, words("1,204.50")),
    (SQUARE + b" " + words("1,204.50"), b""),
    "left off printouts",
)
regression(
    "print-only field shows another total",
    lambda total: printed_field(words(total)),
    "1,204.50",
    "1,284.50",
    "1,204.50 -> 1,284.50",
)
regression(
    "print-only words turn white", lambda ink: with_layer(ink + words("COPY")), b"", b"1 g ", "#ffffff"
)
regression("print-only field turns white", lambda ink: printed_field(ink + words("42")), b"", b"1 g ", "due")
regression("print-only stamp changes", printed_stamp, *BARS, "on printouts")
regression("stamp in a print-only layer changes", lambda bar: with_layer(stamp=bar), *BARS, "on printouts")
harmless(
    "masked date in a print-only layer",
    lambda date: with_layer(SQUARE + b" " + words(date)),
    "1 May 2026",
    "28 June 2026",
    ignore_text=DATE,
)
harmless(
    "masked date in a print-only field",
    lambda date: printed_field(words(date)),
    "1 May 2026",
    "28 June 2026",
    ignore_text=DATE,
)
harmless("page moves by a hair under a print-only drawing", lambda y: with_layer(box_at=y), 300, 300.1)
harmless(
    "print-only drawing in an ignored region",
    with_layer,
    SQUARE,
    TRIANGLE,
    ignore_regions=[Region(50, 245, 50, 50)],
)


def off_screen(content, state="ON", events=()):
    return with_layer(content, OFF_SCREEN, state=state, events=events)


regression("drawing changes in a layer that is off screen", off_screen, SQUARE, TRIANGLE, "some viewers")
regression(
    "drawing changes in a layer that viewers are told to hide on screen",
    lambda content: off_screen(content, events=["View"]),
    SQUARE,
    TRIANGLE,
    "some viewers",
)
harmless(
    "drawing changes in a layer that is off everywhere",
    lambda content: off_screen(content, state="OFF"),
    SQUARE,
    TRIANGLE,
)
harmless(
    "off-screen layer in an ignored region",
    off_screen,
    SQUARE,
    TRIANGLE,
    ignore_regions=[Region(50, 245, 50, 50)],
)
