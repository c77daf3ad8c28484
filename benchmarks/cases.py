"""Generated pairs of PDFs: regressions that must fail, and harmless rewrites that must pass."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pikepdf
from PIL import Image, ImageDraw
from reportlab.lib.pagesizes import A1, A3, A4, A5, landscape
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from benchmarks.documents import drawn, flowed, prose, rewritten, scan, showing, together, writing
from pytest_pdfcmp import Region

TILL_ROLL, LABEL = (226, 2400), (144, 72)
DATE = r"\d+ [A-Z][a-z]+ 20\d\d"

pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))


@dataclass(frozen=True)
class Case:
    name: str
    differs: bool
    build: Callable[[], tuple[bytes, bytes]]
    says: str = ""
    options: dict = field(default_factory=dict)


CASES = []


def regression(name, make, old, new, says="", **options):
    CASES.append(Case(name, True, lambda: (make(old), make(new)), says, options))


def harmless(name, make, old, new, **options):
    CASES.append(Case(name, False, lambda: (make(old), make(new)), "", options))


def receipt(*layers, size=TILL_ROLL, total="128.40"):
    lines = [f"{n:02} {prose(n, 2):<20}{n * 3.7:7.2f}" for n in range(int(size[1] / 12) - 12)]
    text = writing(f"TOTAL {total}", *lines, x=12, y=size[1] - 40, step=11, size=8, font="Courier")
    return drawn(together(text, *layers), size=size)


def sheet(*layers, size=A5):
    text = writing("Delivery note 55170", "Amount due 1,204.50 EUR", x=40, y=size[1] - 60, size=10)
    return drawn(together(text, *layers), size=size)


def line(width=1, color="#000000", dash=(), y=300, length=300):
    def draw(canvas):
        canvas.setStrokeColor(color)
        canvas.setLineWidth(width)
        canvas.setDash(list(dash))
        canvas.line(40, y, 40 + length, y)

    return draw


def box(x=40, y=300, width=200, height=60, color="#336699", radius=0, alpha=1):
    def draw(canvas):
        canvas.setFillColor(color, alpha)
        if radius:
            canvas.roundRect(x, y, width, height, radius, stroke=0, fill=1)
        else:
            canvas.rect(x, y, width, height, stroke=0, fill=1)

    return draw


def styled(text="Handle with care", before=lambda text: None, font="Helvetica", size=12):
    def draw(canvas):
        run = canvas.beginText(40, 400)
        run.setFont(font, size)
        before(run)
        run.textOut(text)
        canvas.drawText(run)

    return draw


def photo():
    return Image.merge(
        "RGB",
        [Image.linear_gradient("L"), Image.radial_gradient("L"), scan().convert("L").resize((256, 256))],
    )


def logo(sides):
    image = Image.new("RGB", (90, 90), "white")
    ImageDraw.Draw(image).regular_polygon((45, 45, 44), sides, fill="#203040")
    return image


def edited(edit):
    return lambda value: rewritten(sheet(box()), lambda pdf: edit(pdf, value))


def annotate(pdf, **entries):
    annotation = pikepdf.Dictionary(Type=pikepdf.Name.Annot, **{"Rect": [40, 200, 140, 220]} | entries)
    pdf.pages[0].Annots = pdf.make_indirect([pdf.make_indirect(annotation)])


def form(field, **values):
    return sheet(lambda canvas: getattr(canvas.acroForm, field)(name="answer", x=40, y=200, **values))


def links(targets):
    def draw(canvas):
        for index, target in enumerate(targets):
            canvas.linkURL(target, (40, 200 + 30 * index, 140, 220 + 30 * index))

    return sheet(draw)


def contents(target):
    def first(canvas):
        writing("Go to the terms")(canvas)
        canvas.linkAbsolute("", "terms", (72, 755, 170, 772))

    def later(number):
        return together(
            writing(f"Part {number}"), lambda canvas: number == target and canvas.bookmarkPage("terms")
        )

    return drawn(first, later(2), later(3))


def outline(level):
    def draw(canvas):
        for key, depth in (("Fees", 0), ("Late fees", level)):
            canvas.bookmarkPage(key)
            canvas.addOutlineEntry(key, key, depth)

    return sheet(draw)


def layered(hidden):
    """Two layers that are alike but for their content, one of them switched off."""

    def edit(pdf):
        layers = [pdf.make_indirect(pikepdf.Dictionary(Type=pikepdf.Name.OCG, Name="Layer")) for _ in "ab"]
        pdf.Root.OCProperties = pikepdf.Dictionary(OCGs=layers, D=pikepdf.Dictionary(OFF=[layers[hidden]]))
        pdf.pages[0].Resources.Properties = pikepdf.Dictionary(A=layers[0], B=layers[1])
        pdf.pages[0].contents_add(b"/OC /A BDC 40 100 30 30 re f EMC /OC /B BDC 140 100 30 30 re f EMC")

    return rewritten(sheet(), edit)


def notice(date, before="", amount="418.20", **style):
    middle = f"{before}{prose(1, 9)} payable on {date} in the sum of {amount} {prose(2, 26)}."
    return flowed([prose(0, 30) + ".", middle, prose(3, 30) + "."], size=A5, margin=40, **style)


def aligned(method):
    return lambda date: sheet(lambda canvas: getattr(canvas, method)(220, 300, f"Issued {date} in Galway"))


def transformed(matrix):
    return lambda pdf: pdf.pages[0].contents_add(matrix.encode() + b" cm\n", prepend=True)


def stored_sideways(pdf):
    page = pdf.pages[0]
    transformed(f"0 1 -1 0 {A5[1]} 0")(pdf)
    page.MediaBox, page.Rotate = [0, 0, A5[1], A5[0]], 90


def moved_origin(pdf):
    transformed("1 0 0 1 100 -50")(pdf)
    pdf.pages[0].MediaBox = [100, -50, 100 + A5[0], A5[1] - 50]


def in_larger_units(pdf):
    transformed("0.5 0 0 0.5 0 0")(pdf)
    pdf.pages[0].MediaBox, pdf.pages[0].UserUnit = [0, 0, A5[0] / 2, A5[1] / 2], 2


def inside_a_form(pdf):
    page = pdf.pages[0]
    page.Resources = pikepdf.Dictionary(XObject={"/Page": pdf.make_indirect(page.as_form_xobject())})
    inner = page.Resources.XObject.Page
    inner.write(inner.read_bytes())
    page.Contents = pdf.make_stream(b"/Page Do")


def letter_by_letter(canvas):
    x = 40
    for letter in "Handle with care":
        if letter != " ":
            canvas.drawString(x, 400, letter)
        x += canvas.stringWidth(letter)


def rewrite(name, edit=None, **save_options):
    base = lambda: sheet(box(), line(0.5, "#999999", y=250), showing(photo(), (260, 300, 100, 100)))  # noqa: E731
    CASES.append(Case(name, False, lambda: (base(), rewritten(base(), edit, **save_options))))


# Text and style.
regression(
    "digit on a till roll", lambda total: receipt(total=total), "128.40", "128.48", "[-128.40-]{+128.48+}"
)
regression(
    "digit in 4 pt on a label",
    lambda text: drawn(writing(text, x=8, y=30, size=4), size=LABEL),
    "Lot 6083",
    "Lot 6088",
    "6088",
)
regression("letter O for a zero", lambda text: sheet(styled(text)), "Code A0B", "Code AOB", "AOB")
regression(
    "hyphen lost inside a line",
    lambda text: sheet(styled(text)),
    "Please re-sign",
    "Please resign",
    "re-sign",
)
regression(
    "exponent dropped to the line",
    lambda text: flowed([text]),
    "10<super>3</super> litres",
    "103 litres",
    "10^3",
)
regression(
    "lone CJK glyph of a font not embedded",
    lambda text: sheet(styled(text, font="HeiseiMin-W3")),
    "円",
    "元",
    "元",
)
regression(
    "one letter turned red",
    lambda text: flowed([text]),
    "Overdue",
    '<font color="red">O</font>verdue',
    "#ff0000",
)
regression(
    "text made invisible",
    lambda mode: sheet(styled(before=lambda run: run.setTextRenderMode(mode))),
    0,
    3,
    "invisible",
)
regression(
    "text made translucent",
    lambda alpha: sheet(styled(before=lambda run: run.setFillAlpha(alpha))),
    1,
    0.8,
    "colour",
)
regression(
    "faked italic",
    lambda lean: sheet(styled(before=lambda run: run.setTextTransform(1, 0, lean, 1, 40, 400))),
    0,
    0.2,
    "slant",
)
regression(
    "letter spacing",
    lambda space: sheet(styled(before=lambda run: run.setCharSpace(space))),
    0,
    0.2,
    "spacing",
)
regression(
    "condensed text",
    lambda scale: sheet(styled(before=lambda run: run.setHorizScale(scale))),
    100,
    95,
    "width",
)
regression(
    "size up by a quarter point", lambda size: sheet(styled(size=size)), 12, 12.25, "12 pt -> 12.25 pt"
)
regression(
    "faked bold lost",
    lambda copies: sheet(*(writing("Overdue", x=40 + 0.35 * n, y=400) for n in range(copies))),
    2,
    1,
    "Overdue",
)
# Layout.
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
# Graphics.
regression("rule thickened from 0.5 to 1 pt", lambda width: sheet(line(width)), 0.5, 1, "graphics")
regression("rule thickened from 0.25 to 0.5 pt", lambda width: sheet(line(width)), 0.25, 0.5, "graphics")
regression("0.1 pt #ccc rule lost", lambda layers: sheet(*layers), [line(0.1, "#cccccc")], [], "graphics")
regression("rule turned dashed", lambda dash: sheet(line(0.5, dash=dash)), (), (3, 2), "graphics")
regression("rule lightened", lambda color: sheet(line(1, color)), "#000000", "#666666", "graphics")
regression("rule shortened by 4 pt", lambda length: sheet(line(length=length)), 300, 296, "graphics")
regression("0.5 pt #eee rule lost", lambda layers: sheet(*layers), [line(0.5, "#eeeeee")], [], "graphics")
regression(
    "hairline lost on an A1 drawing",
    lambda layers: sheet(box(), *layers, size=A1),
    [line(0.25, "#888888", y=900)],
    [],
    "graphics",
)
regression(
    "light rule lost on a tint",
    lambda layers: sheet(box(y=280, color="#f4f4f4"), *layers),
    [line(0.75, "#dddddd", length=190)],
    [],
    "graphics",
)
regression(
    "#fcfcfc tint lost on A3",
    lambda layers: sheet(*layers, size=landscape(A3)),
    [box(color="#fcfcfc")],
    [],
    "graphics",
)
regression("fill a shade off", lambda color: sheet(box(color=color)), "#336699", "#3366a3", "graphics")
regression("fill made translucent", lambda alpha: sheet(box(alpha=alpha)), 1, 0.93, "graphics")
regression("corners rounded", lambda radius: sheet(box(radius=radius)), 0, 5, "graphics")
regression("bar 1.5 pt taller", lambda height: sheet(box(width=20, height=height)), 60, 61.5, "graphics")
regression(
    "2 pt dot on a till roll",
    lambda layers: receipt(*layers),
    [],
    [box(205, 1200, 2, 2, "#000000")],
    "graphics",
)
regression(
    "shapes stacked the other way",
    lambda way: sheet(*[box(), box(200, 330, color="#cc3300")][::way]),
    1,
    -1,
    "graphics",
)
regression(
    "one digit covered",
    lambda layers: sheet(*layers),
    [],
    [box(110.3, A5[1] - 79, 5.5, 9, "#ffffff")],
    "1,204.50",
)
regression(
    "lower half of a line covered",
    lambda layers: sheet(*layers),
    [],
    [box(38, A5[1] - 81, 150, 6, "#ffffff")],
    "covered",
)
regression(
    "picture mirrored",
    lambda image: sheet(showing(image(), (40, 200, 120, 120), 90)),
    photo,
    lambda: photo().transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "graphics",
)
regression(
    "picture turned grey",
    lambda mode: sheet(showing(photo().convert(mode), (40, 200, 120, 120), 90)),
    "RGB",
    "L",
    "graphics",
)
regression(
    "stamp on a scan", lambda stamp: drawn(showing(scan(stamp=stamp), quality=85)), False, True, "graphics"
)
regression(
    "stamp on a 50 dpi scan",
    lambda stamp: drawn(showing(scan(stamp=stamp).resize((413, 585)), quality=85)),
    False,
    True,
    "graphics",
)
regression(
    "digit in a scan",
    lambda total: drawn(showing(scan(total=total), quality=85)),
    "1,204.50",
    "1,284.50",
    "graphics",
)
regression(
    "light rule lost over a JPEG letterhead",
    lambda layers: drawn(together(showing(Image.new("RGB", (60, 85), "#faf8f2"), quality=90), *layers)),
    [line(0.75, "#dddddd")],
    [],
    "graphics",
)
regression(
    "pentagon for a hexagon in a small logo",
    lambda sides: sheet(showing(logo(sides), (40, 200, 22, 22))),
    5,
    6,
    "graphics",
)
regression(
    "the same in a JPEG logo",
    lambda sides: sheet(showing(logo(sides), (40, 200, 22, 22), 90)),
    5,
    6,
    "graphics",
)
regression("other layer switched off", layered, 0, 1, "graphics")
# Data.
regression(
    "links trade targets",
    links,
    ["https://a.example", "https://b.example"],
    ["https://b.example", "https://a.example"],
    "a.example",
)
regression("link to another page", contents, 2, 3, "page 2 -> page 3")
regression("bookmark nested", outline, 0, 1, "level 2")
regression(
    "field made read-only",
    lambda flags: form("textfield", value="42", fieldFlags=flags),
    "",
    "readOnly",
    "read-only",
)
regression(
    "choice lost from a list",
    lambda choices: form("choice", value="EUR", options=choices),
    ["EUR", "GBP"],
    ["EUR"],
    "GBP",
)
regression(
    "note reworded",
    edited(lambda pdf, text: annotate(pdf, Subtype=pikepdf.Name.Text, Contents=text)),
    "Approved",
    "Rejected",
    "Approved -> Rejected",
)
regression(
    "binary attachment",
    edited(lambda pdf, data: pdf.attachments.__setitem__("key.bin", data)),
    b"\xff\x01",
    b"\xff\x02",
    "key.bin",
)
regression(
    "title, when asked for",
    edited(lambda pdf, title: pdf.docinfo.__setitem__("/Title", title)),
    "Invoice",
    "untitled",
    "Invoice -> untitled",
    checks="metadata",
)
# Traps: an option excuses one change, and must not hide the other.
regression(
    "masked date gone",
    lambda date: sheet(styled(f"Issued {date}")),
    "1 May 2026",
    "",
    "<ignored>",
    ignore_text=DATE,
)
regression(
    "masked date turned bold",
    lambda text: flowed([text]),
    "Due 1 May 2026",
    "Due <b>9 June 2026</b>",
    "Bold",
    ignore_text=DATE,
)
regression(
    "masked line moved down",
    lambda value: sheet(writing(f"Issued {value[0]}", y=value[1])),
    ("1 May 2026", 300),
    ("28 September 2026", 297),
    "3 pt down",
    ignore_text=DATE,
)
regression(
    "digit after a mask that re-wraps",
    lambda value: notice(value[0], amount=value[1]),
    ("1 May 2026", "418.20"),
    ("28 September 2026", "478.20"),
    "478.20",
    ignore_text=DATE,
)
regression(
    "word covered beside a longer mask",
    lambda value: sheet(styled(f"{value[0]} unpaid"), *value[1]),
    ("1 May 2026", []),
    ("28 September 2026", [box(146, 395, 60, 16, "#ffffff")]),
    "unpaid",
    ignore_text=DATE,
)
regression(
    "bold word in tolerated text",
    lambda value: flowed([f"{prose(0, 300)} {value[0]}", value[1]]),
    ("one", "Final"),
    ("two", "<b>Final</b>"),
    "Bold",
    text_tolerant=True,
)
regression(
    "rule lost just outside a region",
    lambda layers: sheet(box(), *layers),
    [line(0.5, y=297)],
    [],
    "graphics",
    ignore_regions=Region(38, A5[1] - 361, 204, 62),
)

regression(
    "underline lost beside a longer mask",
    lambda text: flowed([text]),
    "Due 1 May 2026, <u>pay online</u>",
    "Due 28 September 2026, pay online",
    "graphics",
    ignore_text=DATE,
)
regression(
    "highlight recoloured beside a longer mask",
    lambda value: flowed([f'Due {value[0]}, <font backColor="{value[1]}">unpaid</font>']),
    ("1 May 2026", "#ffee88"),
    ("28 September 2026", "#88eeff"),
    "graphics",
    ignore_text=DATE,
)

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
rewrite("owner password added", encryption=pikepdf.Encryption(owner="secret", user=""))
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
harmless(
    "longer mask in left-aligned text",
    aligned("drawString"),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "longer mask in centred text",
    aligned("drawCentredString"),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "longer mask in right-aligned text",
    aligned("drawRightString"),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "longer mask in justified text",
    lambda date: notice(date, alignment=4),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "mask that wraps at a line end",
    lambda date: notice(date, before=prose(7, 4) + " "),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "mask that adds a line",
    lambda code: notice(code),
    "ID-1",
    "ID-" + "1234 " * 14 + "9",
    ignore_text=r"ID-[\d ]*\d",
)
harmless(
    "masked name in a slanted watermark",
    lambda name: sheet(
        together(lambda canvas: (canvas.rotate(40), canvas.drawString(200, 100, f"Copy for {name}")))
    ),
    "user7",
    "user1042",
    ignore_text=r"user\d+",
)
harmless(
    "underlined link beside a longer mask",
    lambda date: flowed([f'Due {date}, <a href="https://pay.example"><u>pay online</u></a>']),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "underlined mask",
    lambda date: flowed([f"Due <u>{date}</u> at noon"]),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "masked field value",
    lambda value: form("textfield", value=value),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "masked id in a link",
    lambda number: links([f"https://pay.example/INV-{number}"]),
    7,
    1042,
    ignore_text=r"INV-\d+",
)
harmless(
    "re-wrapped, with only text checked",
    lambda margin: flowed([prose(0, 90)], margin=margin),
    72,
    110,
    checks="text",
)
