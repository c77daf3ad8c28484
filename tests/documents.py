"""Builds and rewrites the PDFs that the tests use."""

import io
import random

import pikepdf
from PIL import Image, ImageDraw, ImageFilter
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

STEMS = "account batch credit claim draft fund limit market offer order parcel post refund sort stock tax"
WORDS = [stem + ending for stem in STEMS.split() for ending in ("", "s", "ed", "ing")]


def drawn(*pages, size=A4, **options):
    """A PDF with one page for each function, which is given a ReportLab canvas."""
    output = io.BytesIO()
    canvas = Canvas(output, pagesize=size, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def writing(*lines, x=72, y=760, step=18, size=11, font="Helvetica"):
    """A page for `drawn` that holds these lines."""

    def draw(canvas):
        canvas.setFont(font, size)
        for index, line in enumerate(lines):
            canvas.drawString(x, y - index * step, line)

    return draw


def in_columns(*rows, y=700):
    def draw(canvas):
        canvas.setFont("Helvetica", 10)
        for index, cells in enumerate(rows):
            for x, cell in zip((72, 200, 400), cells, strict=False):
                canvas.drawString(x, y - 16 * index, str(cell))

    return draw


def table(*rows, y=640):
    return in_columns(*rows, y=y)


def together(*layers):
    def draw(canvas):
        for layer in layers:
            canvas.saveState()
            layer(canvas)
            canvas.restoreState()

    return draw


def prose(seed, count):
    return " ".join(random.Random(seed).choices(WORDS, k=count))


def text_page(number, total="1,204.50", footer=""):
    """25 lines of 9 or 10 words, with an invoice total on line 13."""
    lines = [prose(f"{number} {line}", 9 + line % 2) for line in range(25)]
    lines[12] = f"Invoice total for this period is {total} EUR including tax"
    return together(writing(*lines, step=25.5), lambda canvas: canvas.drawCentredString(297, 40, footer))


def flowed(paragraphs, size=A4, margin=72, footer=None, **style):
    """Paragraphs of ReportLab markup, or flowables, set over as many pages as they need."""
    look = ParagraphStyle("body", **{"fontSize": 11, "leading": 15, "spaceAfter": 9} | style)
    story = [Paragraph(part, look) if isinstance(part, str) else part for part in paragraphs]

    def decorate(canvas, document):
        if footer:
            canvas.drawCentredString(size[0] / 2, 30, footer.format(page=document.page))

    output = io.BytesIO()
    document = SimpleDocTemplate(output, pagesize=size, leftMargin=margin, rightMargin=margin)
    document.build(story, onFirstPage=decorate, onLaterPages=decorate)
    return output.getvalue()


def scan(seed=0, total="1,204.50", stamp=False):
    """A picture of a typed page on uneven paper, at 150 dpi."""
    generator = random.Random(seed)
    paper = Image.frombytes("RGB", (12, 16), bytes(generator.randrange(228, 246) for _ in range(576)))
    image = paper.resize((1240, 1754), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for line in range(25):
        text = f"Total due {total} EUR" if line == 12 else prose(f"{seed} {line}", 9)
        draw.text((150, 170 + 53 * line), text, fill=(30, 30, 45), font_size=24)
    if stamp:
        draw.rectangle((900, 60, 1050, 125), outline=(190, 30, 30), width=4)
        draw.text((930, 72), "PAID", fill=(190, 30, 30), font_size=38)
    return image.filter(ImageFilter.GaussianBlur(0.6))


def showing(image, box=(0, 0, *A4), quality=None):
    """A page for `drawn` that holds a picture: JPEG at the given quality, or else lossless."""
    stored = io.BytesIO()
    image.save(stored, *(["JPEG"] if quality else ["PNG"]), quality=quality or 100)
    return lambda canvas: canvas.drawImage(ImageReader(io.BytesIO(stored.getvalue())), *box, mask="auto")


def rewritten(pdf, edit=None, **save_options):
    """The PDF saved again by qpdf, after `edit` has had its way with it."""
    output = io.BytesIO()
    with pikepdf.open(io.BytesIO(pdf)) as document:
        if edit:
            edit(document)
        document.save(output, **save_options)
    return output.getvalue()


def credit(clipped_at):
    def draw(canvas):
        path = canvas.beginPath()
        path.rect(clipped_at, 700, 200, 100)
        canvas.clipPath(path, stroke=0)
        writing("-120.00", size=8)(canvas)

    return drawn(draw)
