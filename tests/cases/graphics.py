"""Changes to drawings and pictures."""

import pikepdf
from documents import drawn, scan, showing, together
from PIL import Image
from reportlab.lib.pagesizes import A1, A3, A5, landscape

from cases.parts import annotate, box, edited, layered, line, logo, photo, receipt, sheet
from cases.registry import harmless, regression

regression(
    "rule thickened from 0.5 to 1 pt",
    lambda width: sheet(line(width)),
    0.5,
    1,
    "rule width changed\n    0.5 pt -> 1 pt",
)
regression(
    "rule thickened from 0.25 to 0.5 pt", lambda width: sheet(line(width)), 0.25, 0.5, "0.25 pt -> 0.5 pt"
)
regression(
    "0.1 pt #ccc rule lost",
    lambda layers: sheet(*layers),
    [line(0.1, "#cccccc")],
    [],
    "rule removed\n    #cccccc",
)
regression("rule turned dashed", lambda dash: sheet(line(0.5, dash=dash)), (), (3, 2), "solid -> 3 2")
regression("rule lightened", lambda color: sheet(line(1, color)), "#000000", "#666666", "#000000 -> #666666")
regression(
    "rule shortened by 4 pt", lambda length: sheet(line(length=length)), 300, 296, "300 x 1 pt -> 296 x 1 pt"
)
regression(
    "0.5 pt #eee rule lost",
    lambda layers: sheet(*layers),
    [line(0.5, "#eeeeee")],
    [],
    "rule removed\n    #eeeeee",
)
regression(
    "hairline lost on an A1 drawing",
    lambda layers: sheet(box(), *layers, size=A1),
    [line(0.25, "#888888", y=900)],
    [],
    "rule removed",
)
regression(
    "light rule lost on a tint",
    lambda layers: sheet(box(y=280, color="#f4f4f4"), *layers),
    [line(0.75, "#dddddd", length=190)],
    [],
    "rule removed\n    #dddddd",
)
regression(
    "#fcfcfc tint lost on A3",
    lambda layers: sheet(*layers, size=landscape(A3)),
    [box(color="#fcfcfc")],
    [],
    "fill removed\n    #fcfcfc",
)
regression(
    "fill a shade off", lambda color: sheet(box(color=color)), "#336699", "#3366a3", "#336699 -> #3366a3"
)
regression(
    "fill made translucent", lambda alpha: sheet(box(alpha=alpha)), 1, 0.93, "#336699, opacity 100% -> 93%"
)
regression("corners rounded", lambda radius: sheet(box(radius=radius)), 0, 5, "drawing looks different")
regression(
    "bar 1.5 pt taller",
    lambda height: sheet(box(width=20, height=height)),
    60,
    61.5,
    "20 x 60 pt -> 20 x 61.5 pt",
)
regression(
    "2 pt dot on a till roll",
    lambda layers: receipt(*layers),
    [],
    [box(205, 1200, 2, 2, "#000000")],
    "fill added\n    #000000, 2 x 2 pt",
)
regression(
    "shapes stacked the other way",
    lambda way: sheet(*[box(), box(200, 330, color="#cc3300")][::way]),
    1,
    -1,
    "drawing looks different",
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
    "picture is mirrored",
)
regression(
    "picture turned grey",
    lambda mode: sheet(showing(photo().convert(mode), (40, 200, 120, 120), 90)),
    "RGB",
    "L",
    "picture replaced",
)
regression(
    "stamp on a scan",
    lambda stamp: drawn(showing(scan(stamp=stamp), quality=85)),
    False,
    True,
    "picture looks different",
)
regression(
    "stamp on a 50 dpi scan",
    lambda stamp: drawn(showing(scan(stamp=stamp).resize((413, 585)), quality=85)),
    False,
    True,
    "picture looks different",
)
regression(
    "digit in a scan",
    lambda total: drawn(showing(scan(total=total), quality=85)),
    "1,204.50",
    "1,284.50",
    "Region(x=140, y=392, width=8, height=6)",
)
regression(
    "light rule lost over a JPEG letterhead",
    lambda layers: drawn(together(showing(Image.new("RGB", (60, 85), "#faf8f2"), quality=90), *layers)),
    [line(0.75, "#dddddd")],
    [],
    "rule removed",
)
regression(
    "pentagon for a hexagon in a small logo",
    lambda sides: sheet(showing(logo(sides), (40, 200, 22, 22))),
    5,
    6,
    "picture replaced",
)
regression(
    "the same in a JPEG logo",
    lambda sides: sheet(showing(logo(sides), (40, 200, 22, 22), 90)),
    5,
    6,
    "picture replaced",
)
regression("other layer switched off", layered, 0, 1, "drawing looks different")


def borrowing(borrower):
    """A shape among the page's resources, which the page's own content never names."""

    def edit(pdf, shape):
        page, square = pdf.pages[0], [0, 0, 1000, 1000]
        page.Resources.XObject = {"/G": pdf.make_stream(shape, Subtype=pikepdf.Name.Form, BBox=square)}
        if borrower == "stamp":
            appearance = pdf.make_stream(b"/G Do", Subtype=pikepdf.Name.Form, BBox=square)
            annotate(pdf, Subtype=pikepdf.Name.Stamp, AP={"/N": appearance})
            return
        page.Resources.Font.T = pikepdf.Dictionary(
            Subtype=pikepdf.Name.Type3,
            CharProcs={"/a": pdf.make_stream(b"1000 0 d0 /G Do")},
            Encoding={"/Differences": [97, pikepdf.Name.a]},
            FirstChar=97,
            LastChar=97,
            Widths=[1000],
            FontBBox=square,
            FontMatrix=[0.001, 0, 0, 0.001, 0, 0],
        )
        page.contents_add(b"BT /T 40 Tf 72 100 Td (a) Tj ET")

    return edited(edit)


for borrower in ("Type 3 glyph", "stamp"):
    regression(
        f"{borrower} borrows another shape from the page",
        borrowing(borrower),
        b"0 0 1000 1000 re f",
        b"0 0 m 1000 0 l 500 1000 l f",
        "looks different",
    )


harmless(
    "colour rounded the other way",
    lambda color: sheet(box(color=color)),
    "#6b9a23",
    "#6a9922",
)


def heat_map(form):
    """Ghostscript writes a small picture inline, with its palette among the page's resources."""

    def edit(pdf, last_cell):
        page, cells = pdf.pages[0], bytes([0, 1] * 799 + [0, last_cell])
        palette = [pikepdf.Name.Indexed, pikepdf.Name.DeviceRGB, 2, bytes.fromhex("306090 f0e020 3060b0")]
        page.Resources.ColorSpace = {"/P": pdf.make_indirect(pikepdf.Array(palette))}
        if form == "inline":
            page.contents_add(b"40 0 0 40 60.1 100 cm BI /CS /P /W 40 /H 40 /BPC 8 ID %s EI" % cells)
            return
        picture = pdf.make_stream(cells, Subtype=pikepdf.Name.Image, Width=40, Height=40, BitsPerComponent=8)
        picture.ColorSpace, page.Resources.XObject = palette, {"/I": picture}
        page.contents_add(b"40 0 0 40 59.9 100 cm /I Do")

    return edited(edit)


harmless("indexed picture written inline", lambda form: heat_map(form)(0), "object", "inline", needs_pdf=True)
regression("one cell of an inline picture", heat_map("inline"), 0, 2, "picture", needs_pdf=True)
