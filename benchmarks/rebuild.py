"""Times the text rebuild on a usual page and on a tenfold one: python -m benchmarks.rebuild"""

import timeit

import pypdfium2
from documents import drawn, prose

from pytest_pdfcmp._model.page_parts import PageContent
from pytest_pdfcmp._pdf.document import open_page, restart_pdfium
from pytest_pdfcmp._pdf.glyphs import read_glyphs
from pytest_pdfcmp._pdf.objects import read_objects
from pytest_pdfcmp._text.rebuild import rebuild_text


def columns(canvas, y):
    for x in (50, 310):
        canvas.drawString(x, y, prose(x + y, 5))


def table(canvas, y):
    for x in range(50, 500, 75):
        canvas.drawString(x + 4, y, f"{x * y % 9973:,.2f}")


def ruled_table(canvas, y):
    table(canvas, y)
    canvas.grid(range(50, 501, 75), [y - 4, y + 11])


def measure(draw_line, lines):
    def draw(canvas):
        canvas.setFontSize(10)
        for line in range(lines):
            draw_line(canvas, 50 + 15 * line)

    restart_pdfium()
    with (
        pypdfium2.PdfDocument(drawn(draw, size=(595, 100 + 15 * lines))) as document,
        open_page(document, 1) as page,
    ):
        objects = read_objects(page)
        content = PageContent(*page.frame[:2], read_glyphs(page, objects), objects.rules, objects.shapes)
    milliseconds = 1000 * min(timeit.repeat(lambda: rebuild_text(content), number=1, repeat=5))
    return f"{len(content.glyphs[0]):,} glyphs, {milliseconds:.0f} ms"


if __name__ == "__main__":
    print("| Layout | Usual page | Ten times the glyphs |\n| --- | --- | --- |")
    for layout in (columns, table, ruled_table):
        print(f"| {layout.__name__.replace('_', ' ')} | {measure(layout, 45)} | {measure(layout, 450)} |")
