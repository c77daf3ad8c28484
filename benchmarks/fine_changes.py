"""Pairs of PDFs that differ by little, and harmless rewrites of the same kinds of content."""

from functools import partial

from business import logo_image
from cases.parts import box, line, photo, sheet
from cases.registry import Case
from documents import credit, drawn, scan, showing, together, writing
from PIL import Image, ImageDraw

TICK = [(110, 763, 112, 760), (112, 760, 116, 766)]
CROSS = [(110, 760, 116, 766), (110, 766, 116, 760)]


def pictured(image, quality=None, width=300):
    place = (72, 300, width, width * image.height / image.width)
    return drawn(together(writing("Statement"), showing(image, place, quality)))


def marked(lines):
    return drawn(together(writing("Paid"), lambda canvas: canvas.lines(lines)))


def hatched(lean):
    lines = [(x - lean, 300, x + lean, 304.5) for x in range(45, 180, 3)]
    return sheet(lambda canvas: canvas.lines(lines))


def chart(label, quality=None):
    image = Image.new("RGB", (600, 360), "white")
    draw = ImageDraw.Draw(image)
    for number, (height, text) in enumerate([(120, "12.0"), (185, label), (90, "9.0")]):
        draw.rectangle((60 + 170 * number, 330 - height, 160 + 170 * number, 330), fill="#3d85c6")
        draw.text((95 + 170 * number, 310 - height), text, fill="black", font_size=14)
    return pictured(image, quality)


def scanned(total):
    return drawn(showing(scan(total=total), quality=85))


def logo_at(dpi):
    logo = logo_image().resize((1200, 400), Image.Resampling.LANCZOS)
    return pictured(logo.resize((dpi * 5 // 3, dpi * 5 // 9), Image.Resampling.LANCZOS), width=120)


def case(name, differs, make, old, new):
    return Case(name, differs, lambda: (make(old), make(new)))


FINE_CASES = [
    case("clipped minus sign", True, credit, 60, 74.8),
    case("tick became a cross", True, marked, TICK, CROSS),
    case("hatching leans the other way", True, hatched, 2, -2),
    case("digit in a chart", True, chart, "18.5", "16.5"),
    case("comma in a chart", True, chart, "18.5", "18,5"),
    case("digit in a JPEG chart", True, partial(chart, quality=60), "18.5", "16.5"),
    case("comma in a JPEG chart", True, partial(chart, quality=60), "18.5", "18,5"),
    case("digit in a scan", True, scanned, "1,204.50", "1,284.50"),
    case("comma in a scan", True, scanned, "1,204.50", "1,204,50"),
    case("dark fill three levels lighter", True, lambda color: sheet(box(color=color)), "#202020", "#232323"),
    case("thicker grey hairline", True, lambda width: sheet(line(width, "#999999")), 0.25, 0.4),
    case("logo lost most of its resolution", True, logo_at, 720, 144),
    case("logo at half of a high resolution", False, logo_at, 720, 360),
    case("JPEG chart saved again", False, partial(chart, "18.5"), 92, 60),
    case("JPEG photo saved again", False, lambda quality: pictured(photo(), quality), 92, 60),
    case("JPEG scan saved again", False, lambda quality: pictured(scan(), quality), 92, 60),
]
