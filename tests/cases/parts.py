"""Pages and edits that the cases are built from."""

import pikepdf
from documents import drawn, flowed, prose, rewritten, scan, together, writing
from PIL import Image, ImageDraw
from reportlab.lib.pagesizes import A5
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

TILL_ROLL, LABEL = (226, 2400), (144, 72)
DATE = r"\d+ [A-Z][a-z]+ 20\d\d"

pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))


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
