"""Facts that no page shows. Each message names the fact, with its old and new value."""

import io
import os
import re
import zipfile
import zlib

import pikepdf
import pytest
from cases.parts import box, form
from documents import drawn, prose, rewritten, together, writing
from helpers import causes, check, message, snapshot_of
from pikepdf import Dictionary, Name
from producers import signed, typeset

from pytest_pdfcmp import compare, read_pdf

PLAIN = drawn(writing("Payslip for May"), writing("Terms"), writing("Notes"))


def locked(**settings):
    return rewritten(PLAIN, encryption=pikepdf.Encryption(**{"user": "open", "owner": "own"} | settings))


def with_root(**entries):
    return rewritten(PLAIN, lambda pdf: [setattr(pdf.Root, key, value) for key, value in entries.items()])


def with_page(**entries):
    return rewritten(PLAIN, lambda pdf: [setattr(pdf.pages[0], key, value) for key, value in entries.items()])


def with_link(**entries):
    return with_page(Annots=[Dictionary(Subtype=Name.Link, Rect=[72, 757, 150, 770], **entries)])


def with_attachment(data, **details):
    def edit(pdf):
        pdf.attachments["data"] = pikepdf.AttachedFileSpec(pdf, data, **details)

    return rewritten(PLAIN, edit)


def with_metadata(key, value):
    def edit(pdf):
        with pdf.open_metadata() as metadata:
            metadata[key] = value

    return rewritten(PLAIN, edit)


def with_xmp(text, encoding="utf-8"):
    def edit(pdf):
        pdf.Root.Metadata = pdf.make_stream(text.encode(encoding))

    return rewritten(PLAIN, edit, fix_metadata_version=False)


def claiming(part, title):
    namespace = 'xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/"'
    return f'<a {namespace} pdfaid:part="{part}"><pdfaid:conformance>B</pdfaid:conformance>{title}</a>'


def zipped(total, year):
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:
        archive.writestr(zipfile.ZipInfo("sheet.xml", (year, 1, 1, 0, 0, 0)), f"<c>{total}</c>")
    return stored.getvalue()


def inked(*inks, overprint=False):
    def draw(canvas):
        canvas.setFillOverprint(overprint)
        canvas.setFillColorCMYK(*inks)
        canvas.rect(72, 72, 90, 90, stroke=0, fill=1)

    return drawn(draw)


def remote(page):
    return Dictionary(S=Name.GoToR, F="terms.pdf", D=[page, Name.Fit])


FACTUR_X = "{urn:factur-x:pdfa:CrossIndustryDocument:invoice:1p0#}ConformanceLevel"
CHANGES = {
    "password: needed to open -> none": lambda: (locked(), PLAIN),
    "encryption: AES, 256 bits -> AES, 128 bits": lambda: (locked(), locked(R=4)),
    "owner password: none -> the one that opens": lambda: (locked(), locked(user="own", owner="open")),
    "-> the one that opens the file": lambda: (locked(R=4), locked(R=4, owner="open")),
    "metadata encryption: none -> off": lambda: (locked(), locked(metadata=False)),
    "XMP metadata: none -> not well-formed": lambda: (PLAIN, with_xmp("<a>Smith & Sons</a>")),
    "pdfaid:part 2": lambda: [with_xmp(claiming(part, "Smith & Sons")) for part in (3, 2)],
    "PDF/A: 3b -> 2b": lambda: [with_xmp(claiming(part, "Smith"), "utf-16") for part in (3, 2)],
    "no copying": lambda: (locked(), locked(allow=pikepdf.Permissions(extract=False))),
    "signed by Holm Ferry Company (self-signed), intact -> none": lambda: (signed(PLAIN), PLAIN),
    "-> signed by Test Key": lambda: (signed(PLAIN), signed(PLAIN, "Test Key")),
    "intact -> signed by Holm": lambda: (
        signed(PLAIN),
        signed(PLAIN).replace(b"(anonymous)", b"(Anonymous)"),
    ),
    "PDF/A: 3b -> none": lambda: (typeset("Total", pdf_standards="a-3b"), typeset("Total")),
    "EN 16931 -> MINIMUM": lambda: (with_metadata(FACTUR_X, "EN 16931"), with_metadata(FACTUR_X, "MINIMUM")),
    "language: none -> de": lambda: (PLAIN, with_root(Lang="de")),
    "on opening: none -> JavaScript print()": lambda: (
        PLAIN,
        with_root(OpenAction=Dictionary(S=Name.JavaScript, JS="print()")),
    ),
    "page labels: none -> ": lambda: (
        PLAIN,
        with_root(PageLabels=Dictionary(Nums=[0, Dictionary(S=Name.r)])),
    ),
    "PrintScaling: none -> actual size": lambda: (
        PLAIN,
        with_root(ViewerPreferences=Dictionary(PrintScaling=Name("/None"))),
    ),
    "trim box: none -> ": lambda: (PLAIN, with_page(TrimBox=[9, 9, 586, 833])),
    "overprint: none -> ": lambda: (inked(0, 0, 0, 1), inked(0, 0, 0, 1, overprint=True)),
    "terms.pdf page 3 -> GoToR terms.pdf page 8": lambda: (with_link(A=remote(2)), with_link(A=remote(7))),
    "border: none -> 1 pt solid": lambda: [with_link(A=remote(2), Border=[0, 0, width]) for width in (0, 1)],
    "maximum length: 100 -> 10": lambda: [form("textfield", maxlen=length) for length in (100, 10)],
    "left off printouts: no -> yes": lambda: [form("textfield", annotationFlags=f) for f in ("print", "")],
    "MIME type: text/xml -> text/plain": lambda: [
        with_attachment(b"<a/>", mime_type=kind) for kind in ("text/xml", "text/plain")
    ],
    "12": lambda: [with_attachment(zipped(total, 2025)) for total in (10, 12)],
}


@pytest.mark.parametrize("says", CHANGES)
def test_a_change_is_named_with_and_without_the_approved_pdf(says):
    old, new = CHANGES[says]()
    assert says in message(old, new, password="open")
    assert not compare(new, old, password="open").matches
    assert not check(snapshot_of(old, password="open"), new, password="open").matches


@pytest.mark.parametrize(
    "build",
    [
        lambda _: locked(),
        lambda _: signed(PLAIN),
        lambda year: with_attachment(zipped(10, year)),
        lambda year: with_metadata("pdf:Producer", f"Ledger {year}"),
        lambda year: with_xmp(claiming(3, f"Smith & Sons, {year}")),
    ],
    ids=["new keys", "signed again", "zipped again", "producer", "malformed XMP"],
)
def test_dates_keys_and_versions_are_no_change(build):
    assert compare(build(2025), build(2026), password="open").matches


def test_the_facts_are_readable_in_the_snapshot_and_the_check_can_be_dropped():
    assert b"AES, 256 bits" in snapshot_of(locked(), password="open")
    assert compare(locked(), PLAIN, password="open", checks=["text", "graphics"]).matches


def test_a_file_fails_when_it_grows_over_threefold_and_by_over_500_kb():
    def padded(size):
        return rewritten(PLAIN, lambda pdf: setattr(pdf.Root, "Spare", pdf.make_stream(os.urandom(size))))

    assert "size" in message(PLAIN, padded(600_000))
    assert compare(PLAIN, padded(400_000)).matches
    assert compare(padded(400_000), padded(1_000_000)).matches


def test_tags_do_not_change_with_a_reflow_and_follow_an_added_paragraph():
    def tagged(margin, *seeds):
        paragraphs = "\n\n".join(f"== Part {seed}\n{prose(seed, 150)}" for seed in seeds)
        return typeset(f'#set page(paper: "a6", margin: {margin}mm)\n{paragraphs}')

    for new in (tagged(16, 1, 2, 3), tagged(10, 1, 9, 2, 3)):
        changes = compare(tagged(10, 1, 2, 3), new).changes
        assert changes
        assert all(change.follows for change in changes if change.kind == "document")


def test_a_field_whose_value_is_drawn_empty_is_named():
    def blank(pdf):
        pdf.Root.AcroForm.Fields[0].AP.N.write(b"")

    filled = drawn(
        together(box(), lambda canvas: canvas.acroForm.textfield("Ines", name="holder", x=72, y=72))
    )
    comparison = compare(filled, rewritten(filled, blank))
    assert "field" in dict(causes(comparison))
    assert '"holder"' in message(filled, rewritten(filled, blank))


@pytest.mark.parametrize("cipher", [{"R": 3, "aes": False, "metadata": False}, {"R": 4}, {"R": 6}], ids=str)
def test_an_accented_password_leaves_every_check_on(cipher):
    old, new = (
        locked(user="Müller1980", allow=pikepdf.Permissions(extract=allowed), **cipher)
        for allowed in (False, True)
    )
    assert "no copying" in message(old, new, password="Müller1980")


def miscounted(pdf):
    """PDFium goes by the count of pages, and qpdf by their list."""
    return pdf.replace(b"/Count 3", b"/Count 2")


@pytest.mark.parametrize("checks", [["document"], ["links"]], ids=str)
def test_files_whose_objects_cannot_be_read_do_not_pass_for_each_other(checks):
    old, new = (miscounted(with_link(A=remote(page))) for page in (2, 7))
    assert "too damaged" in message(old, new, checks=checks)
    assert not check(snapshot_of(old, checks=checks), new, checks=checks).matches
    assert compare(old, new, checks=["text"]).matches


def test_a_file_whose_objects_cannot_be_read_passes_with_other_dates():
    old = miscounted(PLAIN)
    assert compare(old, re.sub(rb"\(D:\d{4}", b"(D:1999", old)).matches


def test_a_fact_in_an_object_that_cannot_be_read_is_not_passed_over():
    def with_preferences(duplex):
        def edit(pdf):
            pdf.Root.ViewerPreferences = pdf.make_indirect(Dictionary(Duplex=duplex, Spare=10**18))

        return rewritten(PLAIN, edit).replace(b"%d" % 10**18, b"9" * 19)

    assert not compare(with_preferences(Name.Simplex), with_preferences(Name.Duplexx)).matches


@pytest.mark.parametrize("malformed", [b"\xef\xbb\xbfd\xff", b"\xfe\xff\xdc\x00", b"\xff\xfe\x00\xdc"])
def test_a_malformed_string_is_compared_like_any_other(malformed):
    def with_strings(ending):
        text = pikepdf.String(malformed + ending)

        def edit(pdf):
            pdf.Root.Lang = text
            pdf.Root.OpenAction = Dictionary(S=Name.JavaScript, JS=pdf.make_stream(bytes(text)))
            pdf.Root.AA = pikepdf.Object.parse(b"<< /W#ff << /S /Named /N /#fe >> >>")
            pdf.Root.StructTreeRoot = pikepdf.Object.parse(
                b"<< /RoleMap << /#ff /P >> /K << /S /#ff /#fe 1 >> >>"
            )

        return rewritten(PLAIN, edit)

    assert check(snapshot_of(with_strings(b"aa")), with_strings(b"aa")).matches
    assert "language" in message(with_strings(b"aa"), with_strings(b"bb"))


def test_inks_in_content_that_cannot_be_decoded_are_not_passed_over():
    def damaged(colour):
        packer = zlib.compressobj()
        content = (
            packer.compress(b"%s 9 9 90 90 re f\n" % colour) + packer.flush(zlib.Z_FULL_FLUSH) + b"\xff" * 9
        )
        return rewritten(
            PLAIN,
            lambda pdf: pdf.pages[0].Contents.write(content, filter=Name.FlateDecode),
            compress_streams=False,
        )

    assert "inks" in message(damaged(b"0 0 0 1 k"), damaged(b"1 1 1 1 k"))


def test_a_name_that_is_not_utf_8_is_compared_like_any_other():
    def with_names(value):
        pdf = with_page(Spare=value, AA=Dictionary(Spare=Dictionary(S=Name.Named, N=Name(f"/Page{value}"))))
        return pdf.replace(b"/Spare", b"/Sp#ff")

    assert check(snapshot_of(with_names(1)), with_names(1)).matches
    assert "Page2" in message(with_names(1), with_names(2))


def with_picture(space, *, inline):
    """Four black pixels. `space` is written as in an inline picture."""
    pixels = b"\0" * 4 if b"/I " in space else b"\0\0\0\xff" * 4

    def edit(pdf):
        page = pdf.pages[0]
        if b"/Inks" in space:
            page.Resources.ColorSpace = Dictionary(Inks=Name.DeviceCMYK)
        if inline:
            picture = b"BI /W 2 /H 2 /BPC 8 /CS %s ID %s EI" % (space, pixels)
        else:
            form = {"Width": 2, "Height": 2, "BitsPerComponent": 8, "ColorSpace": Name.DeviceCMYK}
            page.Resources.XObject = Dictionary(P=pdf.make_stream(pixels, Subtype=Name.Image, **form))
            picture = b"/P Do"
        page.contents_add(b"q 40 0 0 40 72 72 cm %s Q" % picture)

    return rewritten(drawn(writing("Proof")), edit)


@pytest.mark.parametrize("space", [b"/CMYK", b"/DeviceCMYK", b"/Inks", b"[/I /CMYK 0 <000000ff>]"])
def test_an_inline_picture_has_the_inks_of_any_other(space):
    inline = with_picture(space, inline=True)
    assert read_pdf(inline).pages[0].facts == {"CMYK colour": "in a picture or blend"}
    assert compare(with_picture(b"/CMYK", inline=False), inline).matches


@pytest.mark.parametrize("entries", [b"1 2", b"/CS [1 null true] /W"])
def test_a_malformed_inline_picture_does_not_hide_other_inks(entries):
    def inked_beside(colour):
        content = b"%s k 9 9 90 90 re f BI %s ID x EI" % (colour, entries)
        return rewritten(PLAIN, lambda pdf: pdf.pages[0].contents_add(content))

    assert "inks" in message(inked_beside(b"0 0 0 1"), inked_beside(b"1 1 1 1"))
