"""The widths of the codes that redaction cuts out, and the traces of them that it takes from fonts."""

import io

import pikepdf
import pypdfium2
import pytest

from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.font_metrics import FontMetrics

HELVETICA = "/Subtype /Type1 /BaseFont /Helvetica"
MIXED_CMAP = b"""2 begincodespacerange <00> <7f> <8000> <ffff> endcodespacerange
1 begincidrange <41> <43> 1 endcidrange 1 begincidchar <8001> 5 endcidchar"""


def font_of(entries):
    return pikepdf.Object.parse(f"<< /Type /Font {entries} >>".encode())


def composite(encoding, metrics):
    descendant = f"<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Any {metrics} >>"
    return font_of(f"/Subtype /Type0 /BaseFont /Any /Encoding {encoding} /DescendantFonts [{descendant}]")


def assert_advances_as_in_pdfium(pdf, font, data):
    page = pdf.add_blank_page()
    page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
    string = data.hex().encode()
    page.Contents = pdf.make_stream(b"BT /F 100 Tf <%s> Tj <%s> Tj ET" % (string, string))
    saved = io.BytesIO()
    pdf.save(saved)
    with pypdfium2.PdfDocument(saved.getvalue()) as document:
        end = list(document[0].get_objects())[1].get_matrix()
    metrics = FontMetrics(font)
    codes = metrics.codes(data)
    assert b"".join(code.data for code in codes) == data
    advance = 100 * sum(code.width for code in codes)
    assert (end.e, end.f) == pytest.approx((0, advance) if metrics.is_vertical else (advance, 0), abs=0.002)


@pytest.mark.parametrize(
    "entries",
    [
        HELVETICA,
        f"{HELVETICA} /Encoding /WinAnsiEncoding",
        f"{HELVETICA} /Encoding << /Differences [65 /Euro /fi /nonesuch] >>",
        f"{HELVETICA} /FirstChar 65 /LastChar 67 /Widths [500.9 600.5 0]",
        f"{HELVETICA} /FirstChar 65 /LastChar 65 /Widths [500 600] /FontDescriptor << /MissingWidth 321 >>",
        f"{HELVETICA} /FirstChar 65 /Widths [{'700 ' * 32} 300] /FontDescriptor << /Flags 65568 >>",
        "/Subtype /Type1 /BaseFont /Courier /FirstChar 65 /LastChar 65 /Widths [500]",
        "/Subtype /Type1 /BaseFont /ZapfDingbats",
        "/Subtype /TrueType /BaseFont /Unheard",
    ],
)
def test_simple_font_advances_as_in_pdfium(entries):
    assert_advances_as_in_pdfium(pikepdf.new(), font_of(entries), b"ABC a\x80\xe9\x01")


def test_type_3_font_advances_as_in_pdfium():
    pdf = pikepdf.new()
    font = font_of(
        "/Subtype /Type3 /FontMatrix [.00048828125 0 0 -.00048828125 0 0] /FontBBox [0 0 1 1] /FirstChar 65"
        " /LastChar 67 /Widths [1303 1139.5 0] /Encoding << /Differences [65 /a /a /a] >>"
    )
    font.CharProcs = pikepdf.Dictionary(a=pdf.make_stream(b"900 0 d0 0 0 500 500 re f"))
    assert_advances_as_in_pdfium(pdf, font, b"ABCD")


@pytest.mark.parametrize(
    ("encoding", "metrics", "data"),
    [
        ("/Identity-H", "/W [1 [500.9 600.5] 2 4 250.7] /DW 777.7", b"\0\1\0\2\0\3\0\5"),
        ("/Identity-H", "/W [256 [300]]", b"\0\7\1"),
        ("/Identity-V", "/W2 [1 [-500.5 250 880] 2 3 -700 250 880] /DW2 [880 -900]", b"\0\1\0\3\0\5"),
        ("/UniJIS-UCS2-H", "/W [1 95 500 843 [900]]", "Aあ日".encode("utf-16-be")),
        ("/90ms-RKSJ-H", "/W [231 389 500 843 [900]]", "Aあ日1".encode("shift-jis")),
        ("/UniGB-UTF16-V", "", "A日".encode("utf-16-be")),
    ],
)
def test_composite_font_advances_as_in_pdfium(encoding, metrics, data):
    assert_advances_as_in_pdfium(pikepdf.new(), composite(encoding, metrics), data)


def test_embedded_cmap_splits_codes_of_mixed_lengths():
    pdf = pikepdf.new()
    font = composite("null", "/W [0 [50 100 200 300 400 550]]")
    font.Encoding = pdf.make_stream(MIXED_CMAP)
    assert FontMetrics(font).codes(b"B\x80\x01Z") == [(b"B", 0.2), (b"\x80\x01", 0.55), (b"Z", 0.05)]
    assert_advances_as_in_pdfium(pdf, font, b"B\x80\x01Z")


@pytest.mark.parametrize("encoding", ["/Unheard-H", "/..#2Fcmap#2FH", "7"])
def test_unknown_encoding_is_refused(encoding):
    with pytest.raises(RedactionError, match="a font's encoding cannot be read"):
        FontMetrics(composite(encoding, ""))
