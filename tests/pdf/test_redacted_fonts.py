"""The widths of the codes that redaction cuts out, and the traces of them that it takes from fonts."""

import io
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import fpdf
import pikepdf
import pypdfium2
import pytest
import reportlab
from documents import drawn, rewritten, writing
from fontTools.cffLib import SubrsIndex
from fontTools.fontBuilder import FontBuilder
from fontTools.misc import eexec
from fontTools.misc.psCharStrings import T2CharString
from fontTools.ttLib import TTFont
from helpers import ROOT
from producers import CHROMIUM, LIBREOFFICE, PANGO, converted, laid_out, printed, typeset
from reportlab.pdfbase import pdfmetrics, ttfonts

from pytest_pdfcmp import compare
from pytest_pdfcmp._pdf.font_samples import _kind, _sample
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.font_metrics import FontMetrics
from pytest_pdfcmp._pdf.redaction.font_pruning import FontUsage, prune_fonts
from pytest_pdfcmp._pdf.redaction.to_unicode import ToUnicode
from pytest_pdfcmp._pdf.structure import reachable, stream_bytes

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


FONTS = Path(reportlab.__file__).parent / "fonts"
# The token's e is also a part of the é that remains.
TOKEN, OTHER_TOKEN, REST = "ZQ7eK9Ü", "WY3eJ5Ö", "Total 120 at that café"


def by_reportlab(token):
    pdfmetrics.registerFont(ttfonts.TTFont("Vera", FONTS / "Vera.ttf"))
    return drawn(writing(token, font="Vera"), writing(REST, font="Vera"))


def by_fpdf(token):
    document = fpdf.FPDF()
    document.add_font("Vera", fname=FONTS / "Vera.ttf")
    document.set_font("Vera")
    for text in (token, REST):
        document.add_page()
        document.cell(text=text)
    return bytes(document.output())


def by_typst(token):
    return typeset(f"{token} #pagebreak() {REST}")


def by_typst_in_truetype(token):
    return typeset(f"`{token}` #pagebreak() `{REST}`")


def html(token):
    return f"<meta charset=utf-8><p>{token}<p style='page-break-before: always'>{REST}"


def by_chromium(token):
    if not CHROMIUM:
        pytest.skip("no Chromium on the PATH")
    return printed(html(token), tagged=False)[0]


def by_libreoffice(token):
    if not LIBREOFFICE:
        pytest.skip("no LibreOffice on the PATH")
    return converted(html(token))[0]


def by_weasyprint(token):
    if not PANGO:
        pytest.skip("WeasyPrint needs Pango")
    return laid_out(html(token))


def in_type_1(token):
    face = pdfmetrics.EmbeddedType1Face(FONTS / "DarkGardenMK.afm", FONTS / "DarkGardenMK.pfb")
    pdfmetrics.registerTypeFace(face)
    pdfmetrics.registerFont(pdfmetrics.Font("Garden", face.name, "WinAnsiEncoding"))

    def tag(pdf):
        for font in pdf.pages[0].Resources.Font.values():
            if "/FontDescriptor" in font:
                font.BaseFont = pikepdf.Name("/ABCDEF+Garden")

    return rewritten(drawn(writing(token, font="Garden"), writing(REST, font="Garden")), tag)


@cache
def made(producer, token=TOKEN):
    return producer(token)


def without_first_page(data, *, prune=True):
    """Stands in for cutting the token, which is all that the first page shows."""
    pdf = pikepdf.open(io.BytesIO(data))
    fonts, codes = {}, defaultdict(lambda: (set(), set()))
    for number, page in enumerate(pdf.pages):
        for operands, operator in pikepdf.parse_content_stream(page, "Tf Tj TJ"):
            if str(operator) == "Tf":
                font = page.Resources.Font[operands[0]]
                fonts[font.objgen] = font
                continue
            for string in operands[0] if str(operator) == "TJ" else operands:
                if isinstance(string, pikepdf.String):
                    codes[font.objgen][number].update(
                        code.data for code in FontMetrics(font).codes(bytes(string))
                    )
    usages = [FontUsage(fonts[key], cut - used, used) for key, (cut, used) in codes.items()]
    if prune:
        assert prune_fonts(pdf, usages) == []
    del pdf.pages[0]
    return pdf, usages


def saved(pdf):
    output = io.BytesIO()
    pdf.save(output)
    return output.getvalue()


def has_ink(font, code):
    return min(_sample(font, [code])[0]) < 255


def everything_in(font):
    """The font's objects, in a form that does not depend on their numbers."""
    with pikepdf.new() as pdf:
        copy = pdf.copy_foreign(font)
        return [stream_bytes(part) or part.unparse(resolved=True) for part in reachable(copy)]


PRODUCERS = [
    by_reportlab,
    by_fpdf,
    by_typst,
    by_typst_in_truetype,
    by_chromium,
    by_libreoffice,
    by_weasyprint,
    in_type_1,
]


@pytest.mark.parametrize("producer", PRODUCERS)
def test_remaining_codes_draw_and_read_as_before(producer):
    whole, (before,) = without_first_page(made(producer), prune=False)
    pruned, (after,) = without_first_page(made(producer))
    assert _kind(after.font) == _kind(before.font)
    assert _sample(after.font, sorted(after.used)) == _sample(before.font, sorted(before.used))
    assert not compare(saved(pruned), saved(whole)).changes


@pytest.mark.parametrize("producer", PRODUCERS)
def test_cut_codes_have_no_text_width_or_glyph_of_their_own(producer):
    _whole, (before,) = without_first_page(made(producer), prune=False)
    _pruned, (after,) = without_first_page(made(producer))
    assert len(after.unused) == len(TOKEN)
    texts = ToUnicode(stream_bytes(after.font.get("/ToUnicode"))).texts
    assert not set(TOKEN) & set(texts.values())
    widths = {code.width for code in FontMetrics(after.font).codes(b"".join(after.unused))}
    assert len(widths - {0}) <= 1  # The font's default.
    shapes = [{_sample(usage.font, [code])[0] for code in usage.unused} for usage in (before, after)]
    # The e may stay, as a part of é.
    assert len(shapes[0] & shapes[1]) <= 1


@pytest.mark.parametrize("producer", [by_reportlab, by_typst, by_chromium, by_weasyprint, in_type_1])
def test_pruned_font_is_the_same_whatever_the_token_was(producer):
    _first, (one,) = without_first_page(made(producer))
    _second, (other,) = without_first_page(made(producer, OTHER_TOKEN))
    for part in (*reachable(one.font), *reachable(other.font)):
        if "/FontBBox" in part:  # Some producers fit it to the subset.
            del part["/FontBBox"]
    assert everything_in(one.font) == everything_in(other.font)


def test_pruned_font_under_another_name_is_known_by_its_outlines():
    pruned, _ = without_first_page(made(by_typst))
    renamed, (usage,) = without_first_page(made(by_typst, OTHER_TOKEN), prune=False)
    usage.font.DescendantFonts[0].BaseFont = pikepdf.Name("/Renamed")
    assert not compare(saved(pruned), saved(renamed)).changes


def test_type_1_program_loses_the_names_of_cut_glyphs():
    _pdf, (usage,) = without_first_page(made(in_type_1))
    program = usage.font.FontDescriptor.FontFile
    clear, rest = program.read_bytes()[: program.Length1], program.read_bytes()[program.Length1 :]
    private = eexec.decrypt(rest[: program.Length2], 55665)[0]
    assert b"/T " in private
    assert b"/seven" not in clear + private
    assert private.rstrip().endswith(b"closefile")


def open_type_program():
    """A and B each call a subroutine of their own, and Aacute is made of A and acute."""
    glyphs = {
        ".notdef": ["endchar"],
        "A": [-107, "callsubr", "endchar"],
        "B": [-106, "callsubr", "endchar"],
        "acute": [0, 600, "rmoveto", 90, 90, -90, "hlineto", "endchar"],
        "Aacute": [0, 0, 65, 194, "endchar"],
    }
    subroutines = SubrsIndex()
    for width in (300, 12345):
        subroutines.append(T2CharString(program=[0, "hmoveto", width, 400, -width, "hlineto", "return"]))
    builder = FontBuilder(1000, isTTF=False)
    builder.font.recalcBBoxes = False
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({65: "A", 66: "B", 0xC1: "Aacute"})
    builder.setupCFF(
        "Built", {}, {name: T2CharString(program=program) for name, program in glyphs.items()}, {}
    )
    builder.font["CFF "].cff[0].Private.Subrs = subroutines
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (500, 0)))
    builder.setupHorizontalHeader()
    builder.setupPost()
    output = io.BytesIO()
    builder.save(output)
    return output.getvalue()


def embedding(pdf, program, entries="/Subtype /Type1 /BaseFont /ABCDEF+Built", key="/FontFile3"):
    font = pdf.make_indirect(font_of(f"/Encoding /WinAnsiEncoding {entries}"))
    font.FirstChar, font.LastChar, font.Widths = 32, 255, [500] * 224
    font.FontDescriptor = pikepdf.Dictionary({"/Flags": 32, "/CharSet": "/A/B", key: program})
    return font


@pytest.mark.parametrize("is_bare", [True, False])
def test_cff_keeps_the_parts_of_an_accented_glyph_and_only_their_subroutines(is_bare):
    data = open_type_program()
    data = TTFont(io.BytesIO(data)).reader["CFF "] if is_bare else data
    pdf = pikepdf.new()
    font = embedding(pdf, pdf.make_stream(data))
    before = _sample(font, [b"\xc1"])
    assert has_ink(font, b"\xc1")
    assert prune_fonts(pdf, [FontUsage(font, {b"B"}, {b"\xc1"})]) == []
    assert _sample(font, [b"\xc1"]) == before
    assert not has_ink(font, b"B")
    assert (12345).to_bytes(2) in data
    assert (12345).to_bytes(2) not in font.FontDescriptor.FontFile3.read_bytes()
    assert "/CharSet" not in font.FontDescriptor


def vera(pdf):
    return pdf.make_stream((FONTS / "Vera.ttf").read_bytes())


TRUETYPE = "/Subtype /TrueType /BaseFont /ABCDEF+Vera"


def test_fonts_that_share_a_program_get_one_copy_with_the_glyphs_of_both():
    pdf = pikepdf.new()
    program = vera(pdf)
    cut, uncut, left_out = (embedding(pdf, program, TRUETYPE, "/FontFile2") for _ in range(3))
    before = [_sample(font, [b"B", b"\x80"]) for font in (uncut, left_out)]
    prune_fonts(pdf, [FontUsage(cut, {b"B", b"Z"}, {b"A"}), FontUsage(uncut, (), {b"B", b"\x80"})])
    assert [_sample(font, [b"B", b"\x80"]) for font in (uncut, left_out)] == before
    copy = cut.FontDescriptor.FontFile2
    assert copy.objgen == uncut.FontDescriptor.FontFile2.objgen != program.objgen
    assert set(map(chr, TTFont(io.BytesIO(copy.read_bytes())).getBestCmap())) == set(" AB€")


def test_glyph_stays_for_another_code_that_finds_it_by_name():
    pdf = pikepdf.new()
    font = embedding(pdf, vera(pdf), TRUETYPE, "/FontFile2")
    program = TTFont(FONTS / "Vera.ttf")
    for subtable in program["cmap"].tables:
        subtable.cmap = {code: name for code, name in subtable.cmap.items() if name != "Z"}
    output = io.BytesIO()
    program.save(output)
    font.FontDescriptor.FontFile2.write(output.getvalue())
    font.Encoding = pikepdf.Object.parse(b"<< /Differences [65 /Z /Z /Q] >>")
    before = _sample(font, [b"B"])
    prune_fonts(pdf, [FontUsage(font, {b"A", b"C"}, {b"B"})])
    assert _sample(font, [b"B"]) == before
    assert list(font.Encoding.Differences) == [66, "/Z"]


def test_type_3_font_loses_procedures_and_their_pictures():
    pdf = pikepdf.new()
    font = font_of(
        "/Subtype /Type3 /FontMatrix [.001 0 0 .001 0 0] /FontBBox [0 0 500 500] /FirstChar 1 /LastChar 2"
        " /Widths [700 600] /Encoding << /Differences [1 /Z /a] >> /CharProcs << >>"
        " /Resources << /XObject << >> >>"
    )
    font = pdf.make_indirect(font)
    for name in ("/Z", "/a"):
        font.CharProcs[name] = pdf.make_stream(f"600 0 d0 {name} Do".encode())
        picture = pdf.make_stream(b"0 0 500 500 re f", Subtype=pikepdf.Name.Form, BBox=[0, 0, 500, 500])
        font.Resources.XObject[name] = picture
    before = _sample(font, [b"\2"])
    prune_fonts(pdf, [FontUsage(font, {b"\1"}, {b"\2"})])
    assert _sample(font, [b"\2"]) == before
    assert has_ink(font, b"\2")
    assert b"/Z" not in b"".join(everything_in(font))
    assert list(font.Widths) == [600]


def test_embedded_cmap_and_glyph_map_lose_the_cut_codes():
    pdf = pikepdf.new()
    font = pdf.make_indirect(composite("null", "/W [1 5 400]"))
    font.DescendantFonts[0].BaseFont = pikepdf.Name("/ABCDEF+Vera")
    font.Encoding = pdf.make_stream(MIXED_CMAP)
    font.DescendantFonts[0].FontDescriptor = pikepdf.Dictionary(Flags=4, FontFile2=vera(pdf))
    font.DescendantFonts[0].CIDToGIDMap = pdf.make_stream(b"\0\0\0$\0%\0&\0'\0(")
    before = _sample(font, [b"B"])
    prune_fonts(pdf, [FontUsage(font, {b"A", b"\x80\x01"}, {b"B"})])
    assert _sample(font, [b"B"]) == before
    assert font.Encoding.read_bytes().endswith(b"endcodespacerange\n1 begincidchar\n<42> 2\nendcidchar\n")
    assert font.DescendantFonts[0].CIDToGIDMap.read_bytes() == b"\0\0\0\0\0%"
    assert font.DescendantFonts[0].W.unparse() == b"[ 2 [ 400 ] ]"


def test_to_unicode_keeps_single_entries_and_formulas():
    source = b"""2 beginbfrange <01> <03> <0041> <04> <05> [<00660069> <005A>] endbfrange
    1 beginbfrange <1000> <FFFF> <1000> endbfrange 2 beginbfchar <06> <0058> endbfchar endcmap"""
    assert b" ".join(ToUnicode(source).only({2, 4, 6}).split()) == (
        b"2 beginbfchar <02> <0042> <04> <00660069> endbfchar"
        b" 1 beginbfrange <1000> <FFFF> <1000> endbfrange endcmap"
    )


def test_long_to_unicode_is_written_in_blocks_of_a_hundred():
    pruned = ToUnicode(b"1 beginbfrange <00> <FF> <0100> endbfrange").only(range(150))
    assert [line for line in pruned.splitlines() if b"begin" in line] == [
        b"100 beginbfchar",
        b"50 beginbfchar",
    ]


def test_space_keeps_its_width_since_gaps_between_words_are_judged_by_it():
    pdf, (usage,) = without_first_page(made(by_fpdf), prune=False)
    texts = ToUnicode(usage.font.ToUnicode.read_bytes()).texts
    (space,) = [code.to_bytes(2) for code, text in texts.items() if text == " "]
    before = FontMetrics(usage.font).codes(space)
    prune_fonts(pdf, [FontUsage(usage.font, {space}, usage.used - {space})])
    assert FontMetrics(usage.font).codes(space) == before


@pytest.mark.parametrize("data", [b"", b"\0\1\0\0 broken", b"%!PS broken", b"\1\0\4\4 broken"])
def test_program_that_cannot_be_parsed_is_named_and_the_rest_is_pruned(data):
    pdf = pikepdf.new()
    font = embedding(pdf, pdf.make_stream(data))
    assert prune_fonts(pdf, [FontUsage(font, {b"!"}, {b'"'})]) == ["Built"]
    assert list(font.Widths) == [500, 0, 500]
    assert font.FontDescriptor.FontFile3.read_bytes() == data


def test_font_that_is_whole_or_not_embedded_or_not_cut_is_left_alone():
    pdf = pikepdf.new()
    whole = embedding(pdf, vera(pdf), "/Subtype /TrueType /BaseFont /Vera", "/FontFile2")
    absent = pdf.make_indirect(font_of(f"{HELVETICA} /FirstChar 65 /LastChar 66 /Widths [500 600]"))
    uncut = embedding(pdf, vera(pdf), TRUETYPE, "/FontFile2")
    before = [everything_in(font) for font in (whole, absent, uncut)]
    prune_fonts(
        pdf,
        [FontUsage(whole, {b"A"}, {b"B"}), FontUsage(absent, {b"A"}, {b"B"}), FontUsage(uncut, (), {b"B"})],
    )
    assert [everything_in(font) for font in (whole, absent, uncut)] == before


def test_subset_without_a_tag_is_known_by_listing_little_else_than_it_shows():
    pdf, (usage,) = without_first_page(made(by_fpdf), prune=False)
    descendant = usage.font.DescendantFonts[0]
    descendant.BaseFont = descendant.FontDescriptor.FontName = pikepdf.Name.Vera
    prune_fonts(pdf, [usage])
    assert set(ToUnicode(usage.font.ToUnicode.read_bytes()).texts.values()) == set(REST)


def test_font_libraries_are_not_imported_until_a_font_needs_them():
    check = f"import sys, {prune_fonts.__module__}; print({{'fontTools', 'pdfminer'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], cwd=ROOT, text=True).strip() == "set()"
