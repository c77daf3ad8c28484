"""No masked value is in what is stored, and the verdicts are those of the whole PDF."""

import base64
import io
from functools import cache
from itertools import product

import pdfplumber
import pikepdf
import pytest
from documents import drawn, rewritten, showing, together, writing
from helpers import approved, causes, check_redacted
from leaks import places_in, places_in_pdf, unpacked
from PIL import Image, ImageOps
from producers import converted, laid_out, printed, signed, skip_without, typeset
from secret_codes import OTHER, TOKEN, from_reportlab, png, qr_picture, vector_qr

from pytest_pdfcmp import Region, compare
from pytest_pdfcmp._snapshot.redaction import unpack_lost
from pytest_pdfcmp._snapshot.snapshot import read_snapshot

MASK = {"ignore_text": r"tok_\w+"}


def html(token):
    picture = base64.b64encode(png(qr_picture(f"https://pay.example/{token}"))).decode()
    return f"""<!doctype html><html lang=en><meta charset=utf-8><title>Statement {token}</title>
        <meta name=author content="{token}"><body style="font: 11pt 'DejaVu Sans'"><h1>Order {token}</h1>
        <p>Code {token} -120.00 EUR<p><a href="https://pay.example/{token}">Pay now</a>
        <p><img alt="Code for {token}" width=120 height=120 src="data:image/png;base64,{picture}">"""


def from_typst(token):
    source = f"""#set document(title: "Statement {token}")
        = Order #"{token}"
        Code #"{token}" #"-120.00" EUR

        #link("https://pay.example/{token}")[Pay now]

        #image("qr.png", width: 90pt, alt: "Code for {token}")"""
    return typeset(source, {"qr.png": png(qr_picture(f"https://pay.example/{token}"))})


BUILDERS = {
    "ReportLab": from_reportlab,
    "WeasyPrint": lambda token: laid_out(html(token), pdf_variant="pdf/ua-1"),
    "Chromium": lambda token: printed(html(token))[0],
    "Typst": from_typst,
    "LibreOffice": lambda token: converted(html(token))[0],
}


@cache
def produced(producer, token):
    """With an attachment, and a revision before the last."""
    skip_without(producer)

    def attach(document):
        document.attachments["order.xml"] = f"<order><code>{token}</code></order>".encode()

    return signed(rewritten(BUILDERS[producer](token), attach), reason=f"Order {token}")


@cache
def approval_by(producer):
    return approved(produced(producer, TOKEN), **MASK)


def with_minus_clipped(pdf):
    """The page is drawn through a clip that leaves out only the minus sign."""
    with pdfplumber.open(io.BytesIO(pdf)) as document:
        page = next(page for page in document.pages if page.search("-120"))
        minus = page.search("-120")[0]["chars"][0]
    hole = f"{minus['x0']:.2f} {minus['y0']:.2f} {minus['width']:.2f} {minus['height']:.2f}"
    clip = f"0 0 2000 2000 re {hole} re W* n\n".encode()
    return rewritten(
        pdf, lambda document: document.pages[page.page_number - 1].contents_add(clip, prepend=True)
    )


@pytest.mark.parametrize("producer", BUILDERS)
class TestEachProducer:
    def test_the_token_is_in_neither_file(self, producer):
        assert places_in_pdf(produced(producer, TOKEN), TOKEN) == ["text", "objects", "barcode"]
        assert places_in(approval_by(producer), TOKEN) == []

    @pytest.mark.parametrize("token", [TOKEN, OTHER])
    def test_any_token_passes(self, producer, token):
        assert check_redacted(approval_by(producer), produced(producer, token), **MASK).changes == ()

    def test_a_clipped_minus_sign_beside_it_fails(self, producer):
        clipped = with_minus_clipped(produced(producer, OTHER))
        changes = check_redacted(approval_by(producer), clipped, **MASK).changes
        assert any("-120.00" in change.detail for change in changes if change.kind == "graphics")

    def test_without_the_mask_the_token_is_a_change(self, producer):
        changes = check_redacted(approval_by(producer), produced(producer, TOKEN)).changes
        assert {"text", "links", "graphics", "attachments"} <= {c.kind for c in changes if TOKEN in c.new}


def shown(*instructions):
    """A page with this content, in which /F1 is Helvetica."""

    def edit(document):
        document.pages[0].Contents = document.make_stream("\n".join(instructions).encode())

    return rewritten(drawn(writing("x")), edit)


def in_form(token):
    def draw(canvas):
        canvas.beginForm("stamp")
        canvas.drawString(0, 10, f"Code {token} due")
        canvas.endForm()
        for x in (72, 300):
            canvas.saveState()
            canvas.translate(x, 500)
            canvas.doForm("stamp")
            canvas.restoreState()

    return drawn(draw)


def label_with_code(token, quality=None):
    label = ImageOps.expand(qr_picture(token), (300, 100, 300, 100), (255, 240, 200))
    return drawn(
        together(writing("Label"), showing(label, (72, 400, label.width / 2.5, label.height / 2.5), quality))
    )


def code_in_transparency(token):
    code = qr_picture(token)
    picture = Image.new("RGBA", code.size)
    picture.putalpha(ImageOps.invert(code.convert("L")))
    return drawn(together(writing("Label"), showing(picture, (72, 400, 90, 90))))


def with_light_modules(token):
    def draw(canvas):
        code = qr_picture(token).convert("L")
        modules = code.resize((code.width // 6, code.height // 6), Image.Resampling.NEAREST)
        for level in (255, 0):
            canvas.setFillGray(level / 255)
            for at in range(modules.width**2):
                if modules.getpixel(place := divmod(at, modules.width)) == level:
                    canvas.rect(72 + 3 * place[0], 600 - 3 * place[1], 3, 3, stroke=0, fill=1)

    return drawn(together(writing("Label"), draw))


def turned_page(token):
    lines = [f"Line {n} of a statement that lies on its side" for n in "abcd"]
    page = drawn(together(writing(*lines, f"Code {token} due"), vector_qr(token)))
    return rewritten(page, lambda document: document.pages[0].rotate(90, relative=False))


def redrawn_field(token):
    def edit(document):
        document.Root.AcroForm.NeedAppearances = True

    return rewritten(from_reportlab(token), edit)


def cropped(draw):
    """As a label is cut from a sheet: the lower half of the page is no longer shown."""

    def edit(document):
        document.pages[0].CropBox = [0, 400, 595, 842]

    return rewritten(drawn(together(writing("Label"), draw)), edit)


def with_white_centre(token):
    def centre(canvas):
        canvas.setFillGray(1)
        canvas.rect(439, 639, 12, 12, stroke=0, fill=1)

    return drawn(together(vector_qr(token, barLevel="H"), centre))


def redrawn_choice(token):
    def draw(canvas):
        canvas.acroForm.choice(name="code", value=token, options=[token, "None"], x=72, y=600, borderWidth=1)

    return rewritten(drawn(draw), lambda document: setattr(document.Root.AcroForm, "NeedAppearances", True))


WAYS = {
    "in a redrawn combo box": redrawn_choice,
    "kerned": lambda token: shown(
        f"BT /F1 11 Tf 72 700 Td [(Code {token[:7]}) 20 ({token[7:]} due)] TJ ( now) Tj ET"
    ),
    "spaced": lambda token: shown(f"BT /F1 11 Tf 0.4 Tc 2 Tw 90 Tz 72 700 Td (Code {token} due) Tj ET"),
    "next line": lambda token: shown(
        f"BT /F1 11 Tf 14 TL 72 700 Td (A) Tj (Code {token}) ' 1 0 (B {token} c) \" ET"
    ),
    "printed twice": lambda token: shown(
        *(f"BT /F1 11 Tf {x} 700 Td (Code {token}) Tj ET" for x in (72, 72.3))
    ),
    "invisible": lambda token: shown(f"BT /F1 11 Tf 3 Tr 72 700 Td (Code {token} due) Tj ET"),
    "slanted": lambda token: shown(f"BT /F1 30 Tf .8 .6 -.6 .8 100 300 Tm (Copy {token}) Tj ET"),
    "actual text": lambda token: shown(
        "BT /F1 11 Tf 72 700 Td (Code ) Tj", f"/Span <</ActualText ({token})>> BDC ({token}) Tj EMC ET"
    ),
    "off the page": lambda token: drawn(writing(f"Code {token}", x=520)),
    "wholly off the page": lambda token: drawn(together(writing("Code"), writing(token, x=700))),
    "printed over": lambda token: drawn(
        together(writing(f"Code {token}"), writing("Payable within a month", x=110))
    ),
    "in a form, twice": in_form,
    "on a turned page": turned_page,
    "in a redrawn field": redrawn_field,
    "code with a white centre": with_white_centre,
    "skewed as a scan is": lambda token: shown(f"BT /F1 11 Tf 3 Tr 1 .04 -.04 1 72 700 Tm ({token}) Tj ET"),
    "across other text": lambda token: shown(
        "BT /F1 11 Tf 100 300 Td (Payable now) Tj ET",
        f"BT /F1 30 Tf .8 .6 -.6 .8 100 300 Tm ({token}) Tj ET",
    ),
    "code in a label": label_with_code,
    "code in a JPEG label": lambda token: label_with_code(token, quality=90),
    "code in transparency": code_in_transparency,
    "code with light modules": with_light_modules,
    "inline code": lambda token: drawn(
        lambda canvas: canvas.drawInlineImage(qr_picture(token), 72, 500, 90, 90)
    ),
}
FIXED_LENGTH = {"ignore_text": r"tok_\w{10}"}


@pytest.mark.parametrize("way", WAYS)
def test_a_token_is_cut_out_however_it_is_drawn(way):
    approval = approved(WAYS[way](TOKEN), **FIXED_LENGTH)
    assert approval.why_no_pdf == ""
    assert places_in(approval, TOKEN[4:9]) == places_in(approval, TOKEN[-4:]) == []
    for token in (TOKEN, OTHER):
        assert check_redacted(approval, WAYS[way](token), **FIXED_LENGTH).changes == ()


@pytest.mark.parametrize(
    "draw",
    [vector_qr(TOKEN, y=100), showing(qr_picture(TOKEN), (72, 100, 90, 90))],
    ids=["drawn", "picture"],
)
def test_a_code_that_was_cropped_off_the_page_is_cut_out(draw):
    def uncrop(document):
        del document.pages[0].CropBox

    approval = approved(cropped(draw), **MASK)
    assert places_in_pdf(rewritten(approval.redacted_pdf, uncrop), TOKEN) == []
    assert check_redacted(approval, cropped(draw), **MASK).matches


def test_no_pdf_is_kept_whose_soft_mask_draws_the_token():
    """Chromium fills text with a gradient so, and lays invisible text over it."""
    text = f"BT /F1 30 Tf 72 700 Td (Code {TOKEN}) Tj ET"

    def edit(document):
        page = document.pages[0]
        # In single glyphs, as browsers write them, no search finds it.
        glyphs = " ".join(f"({char}) Tj" for char in f"Code {TOKEN}")
        group = document.make_stream(
            f"BT /F1 30 Tf 72 700 Td {glyphs} ET".encode(),
            Subtype=pikepdf.Name.Form,
            BBox=page.MediaBox,
            Group={"/S": pikepdf.Name.Transparency},
        )
        page.Resources.ExtGState = {"/Letters": {"/SMask": {"/S": pikepdf.Name.Alpha, "/G": group}}}

    pdf = rewritten(shown("q /Letters gs 1 0 0 rg 0 690 595 50 re f Q 3 Tr", text), edit)
    approval = approved(pdf, **MASK)
    assert not approval.keeps_pdf
    assert approval.why_no_pdf == "on page 1, masked text is also drawn in a soft mask"


def test_a_masked_code_that_lost_its_white_centre_fails():
    approval = approved(with_white_centre(TOKEN), **MASK)
    assert not check_redacted(approval, drawn(vector_qr(OTHER, barLevel="H")), **MASK).matches


def test_light_modules_that_are_one_path_go_too():
    def draw(canvas):
        code = qr_picture(TOKEN).convert("L")
        for level in (255, 0):
            canvas.setFillGray(level / 255)
            path = canvas.beginPath()
            for x, y in product(range(4, 25), repeat=2):
                if code.getpixel((6 * x, 6 * y)) == level:
                    path.rect(72 + 3 * x, 600 - 3 * y, 3, 3)
            canvas.drawPath(path, stroke=0, fill=1)

    with pikepdf.open(io.BytesIO(approved(drawn(draw), **MASK).redacted_pdf)) as document:
        assert document.pages[0].Contents.read_bytes().count(b" re") < 10


def test_a_token_in_one_of_chromiums_type_3_fonts_is_cut_out():
    """Their matrix turns the glyphs over, but the text is upright."""
    skip_without("Chromium")
    style = "font: 20px 'DejaVu Sans'; -webkit-text-stroke: 1px red"
    old, new = printed(*(f'<p style="{style}">Code {token}' for token in (TOKEN, OTHER)))
    assert b"/Type3" in old
    approval = approved(old, **MASK)
    assert approval.why_no_pdf == ""
    assert places_in(approval, TOKEN) == []
    assert check_redacted(approval, new, **MASK).matches


def test_a_token_between_right_to_left_words_is_cut_out():
    skip_without("LibreOffice")
    body = "<!doctype html><html><meta charset=utf-8><body style=\"font: 11pt 'DejaVu Serif'\">"
    body += "<p>Total</p><p dir=rtl>שלום עולם {} مرحبا بالعالم</p>"
    (pdf,) = converted(body.format(TOKEN))
    approval = approved(pdf, **MASK)
    assert approval.why_no_pdf == ""
    assert places_in(approval, TOKEN) == []


def test_the_light_modules_of_a_code_go_too():
    kept = approved(with_light_modules(TOKEN), **MASK).redacted_pdf
    with pikepdf.open(io.BytesIO(kept)) as document:
        # Those of its quiet zone stay.
        assert document.pages[0].Contents.read_bytes().count(b" re") < 29**2 - 20**2


def test_the_widths_of_single_glyphs_are_not_left_behind():
    def stepwise(*steps):
        return shown("BT /F1 10 Tf 72 700 Td (#) Tj", *(f"{x} 0 Td ({text}) Tj" for x, text in steps), "ET")

    first = stepwise((5.56, "i"), (2.22, "m"), (8.33, "o"), (5.56, "."))
    second = stepwise((5.56, "m"), (8.33, "o"), (5.56, "i"), (2.22, "."))
    contents = set()
    for pdf in (first, second):
        with pikepdf.open(io.BytesIO(approved(pdf, ignore_text="[a-z]+").redacted_pdf)) as document:
            contents.add(document.pages[0].Contents.read_bytes())
    assert len(contents) == 1


@pytest.mark.parametrize(
    ("bug", "cause"),
    [
        ("1 g", ("words", "colour")),
        ("0 0 130 800 re W n", ("masked text", "clipped")),
    ],
)
def test_the_masked_value_itself_is_still_checked(bug, cause):
    def page(token, before=""):
        return shown(
            "BT /F1 11 Tf 72 700 Td (Code) Tj ET", before, f"BT /F1 11 Tf 101 700 Td ({token}) Tj ET"
        )

    assert cause in causes(check_redacted(approved(page(TOKEN), **MASK), page(OTHER, bug), **MASK))


def test_a_value_that_was_always_clipped_still_passes():
    def page(token):
        return shown("0 0 130 800 re W n", f"BT /F1 11 Tf 72 700 Td (Code {token}) Tj ET")

    assert check_redacted(approved(page(TOKEN), **MASK), page(OTHER), **MASK).matches


def test_a_masked_code_in_another_colour_fails():
    from reportlab.lib.colors import blue

    approval = approved(drawn(vector_qr(TOKEN)), **MASK)
    assert causes(check_redacted(approval, drawn(vector_qr(OTHER, barFillColor=blue)), **MASK)) == [
        ("code", "colour")
    ]


def test_a_signature_that_was_lost_fails_although_the_copy_has_none():
    page = drawn(writing(f"Code {TOKEN}"))
    approval = approved(signed(page), **MASK)
    assert check_redacted(approval, signed(page), **MASK).matches
    assert any(
        change.name.startswith("signature") for change in check_redacted(approval, page, **MASK).changes
    )


@pytest.mark.parametrize("revision", [2, 4, 6])
def test_an_encrypted_pdf_stays_encrypted(revision):
    def locked(token):
        encryption = pikepdf.Encryption(
            user="open", owner="own", R=revision, aes=revision > 2, metadata=revision > 2
        )
        return rewritten(from_reportlab(token), encryption=encryption)

    approval = approved(locked(TOKEN), password="open", **MASK)
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(io.BytesIO(approval.redacted_pdf))
    assert places_in(approval, TOKEN, "open") == []
    assert check_redacted(approval, locked(OTHER), password="open", **MASK).matches


def test_a_pdf_in_which_nothing_matches_is_kept_as_it_is():
    approval = approved(signed(from_reportlab("none")), ignore_regions=Region(0, 700, 50, 50), **MASK)
    assert (approval.keeps_pdf, approval.redacted_pdf) == (True, None)


def test_a_token_in_an_earlier_revision_alone_is_cut_out():
    from pyhanko.pdf_utils.generic import StreamObject
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter

    writer = IncrementalPdfFileWriter(io.BytesIO(drawn(writing(f"Code {TOKEN}"), pageCompression=0)))
    contents = writer.root["/Pages"]["/Kids"][0].raw_get("/Contents")
    writer.objects[contents.generation, contents.idnum] = StreamObject(
        stream_data=b"BT /F1 9 Tf 9 9 Td (A) Tj ET"
    )
    writer.write(updated := io.BytesIO())
    assert places_in_pdf(updated.getvalue(), TOKEN) == ["objects"]
    assert places_in(approved(updated.getvalue(), **MASK), TOKEN) == []


def test_what_is_not_compared_is_cut_all_the_same():
    pdf = drawn(writing("Cover"), writing(f"Code {TOKEN}"))
    approval = approved(pdf, pages=1, checks="text", **MASK)
    assert places_in(approval, TOKEN) == []
    assert check_redacted(approval, pdf, **MASK).matches


def test_a_value_that_a_pattern_finds_by_its_label_goes_from_the_title_too():
    def draw(canvas):
        canvas.setTitle(TOKEN)
        canvas.drawString(72, 700, f"Code {TOKEN}")

    assert places_in(approved(drawn(draw), ignore_text=r"(?<=Code )\w+"), TOKEN) == []


class TestRegions:
    REGION = Region(60, 60, 300, 300)

    def page(self, token, total="120.00"):
        def draw(canvas):
            canvas.linkURL(f"https://pay.example/{token}", (72, 690, 200, 704))
            canvas.acroForm.textfield(name="code", value=token, x=72, y=650, width=160, height=22)

        inside = (
            writing(token),
            draw,
            vector_qr(token, 80, 520),
            showing(qr_picture(token), (200, 520, 90, 90)),
        )
        return drawn(together(*inside, writing(f"Total {total}", y=400)))

    def test_text_items_pictures_and_drawings_inside_are_gone(self):
        approval = approved(self.page(TOKEN), ignore_regions=self.REGION)
        assert places_in(approval, TOKEN) == []
        assert check_redacted(approval, self.page(OTHER), ignore_regions=self.REGION).matches
        assert not check_redacted(approval, self.page(OTHER, "120.50"), ignore_regions=self.REGION).matches

    def test_without_the_region_they_are_changes(self):
        changes = check_redacted(
            approved(self.page(TOKEN), ignore_regions=self.REGION), self.page(TOKEN)
        ).changes
        assert {"text", "links", "fields", "graphics"} <= {change.kind for change in changes}

    def test_a_code_in_a_picture_that_reaches_out_is_gone(self):
        region = Region(185, 320, 85, 90)
        approval = approved(label_with_code(TOKEN), ignore_regions=region)
        assert places_in(approval, TOKEN) == []
        assert check_redacted(approval, label_with_code(OTHER), ignore_regions=region).matches

    def test_the_ink_of_a_glyph_that_reaches_out_is_ignored_with_it(self):
        region, pages = Region(60, 60, 300, 21), [drawn(writing(text, "Total")) for text in ("gypsy", "quay")]
        assert compare(*pages, ignore_regions=region).matches
        assert check_redacted(
            approved(pages[0], ignore_regions=region), pages[0], ignore_regions=region
        ).matches


def test_where_a_value_cannot_be_cut_out_no_pdf_is_kept():
    def edit(document):
        document.Root[f"/{TOKEN}"] = True

    approval = approved(rewritten(drawn(writing(f"Code {TOKEN}")), edit), **MASK)
    assert not approval.keeps_pdf
    assert approval.why_no_pdf == "a masked value would be left in one of the file's objects"
    assert TOKEN not in unpacked(approval.snapshot)


def test_a_short_value_is_not_searched_for_since_any_file_has_it():
    assert approved(drawn(writing("Page Catalog")), ignore_text="Catalog").keeps_pdf


def test_the_snapshot_has_the_shape_of_a_value_and_no_more():
    pdf = drawn(writing("On 28 September 2026, 14:05 to K7-qz9_P."))
    redaction = read_snapshot(approved(pdf, ignore_text=[r"28.*05", r"K7.*"]).snapshot).redaction
    shapes = [blank.shape for blank in unpack_lost(redaction.pages[1], 1).blanks]
    assert shapes == ["00 Xxxxxxxxx 0000, 00:00", "Xxxxxxxx."]
