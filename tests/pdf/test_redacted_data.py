"""Redacting all in a PDF that is not drawn content, and the search for what is left."""

import gzip
import hashlib
import io
import re
import tarfile
import zipfile
from xml.etree import ElementTree

import pikepdf
import producers
import pypdfium2
import pytest
from documents import drawn, rewritten, writing
from pikepdf import Array, Dictionary, Name, String

from pytest_pdfcmp._pdf import file_contents
from pytest_pdfcmp._pdf.redaction import literals
from pytest_pdfcmp._pdf.redaction.embedded_files import redact_embedded_files
from pytest_pdfcmp._pdf.redaction.leftovers import (
    remove_annotations,
    remove_copies,
    remove_tag_texts,
)
from pytest_pdfcmp._pdf.redaction.search import find_value
from pytest_pdfcmp._pdf.redaction.strings import redact_strings

TOKEN, OTHER = "tok_4f9a77c1", "tok_0b3e55d2"
BLANK = drawn(writing("Harbour dues"), writing("Second page"))


def masking(pattern):
    return lambda text: re.sub(pattern, "<ignored>", text)


MASK = masking(r"tok_\w+")


def opened(content=BLANK):
    return pikepdf.open(io.BytesIO(content))


def saved(pdf):
    output = io.BytesIO()
    pdf.save(
        output,
        qdf=True,
        stream_decode_level=pikepdf.StreamDecodeLevel.generalized,
        compress_streams=False,
        fix_metadata_version=False,
    )
    return output.getvalue()


def holds(pdf, text=TOKEN):
    content = saved(pdf)
    utf_16 = text.encode("utf-16-be")
    return any(form in content for form in (text.encode(), utf_16, utf_16.hex().encode()))


def pixels(content):
    document = pypdfium2.PdfDocument(content)
    document.init_forms()
    return [page.render(scale=0.7).to_pil().tobytes() for page in document]


def annotated(pdf, page=0, subtype="/Text", **entries):
    annotation = pdf.make_indirect(Dictionary(Subtype=Name(subtype), Rect=[10, 10, 50, 50], **entries))
    pdf.pages[page].obj.Annots = [*pdf.pages[page].obj.get("/Annots", []), annotation]
    return annotation


def with_fields(*tokens):
    def draw(canvas):
        canvas.linkURL(f"https://example.com/?t={tokens[0]}", (72, 500, 200, 520))
        for index, token in enumerate(tokens):
            y = 700 - 40 * index
            canvas.acroForm.textfield(name=token, value="plain", tooltip=token, x=72, y=y, height=20)
            canvas.acroForm.radio(name="plan", value=token, selected=index == 1, x=300, y=y)
            canvas.acroForm.checkbox(name=f"box{index}", checked=True, x=400, y=y)
            canvas.bookmarkPage(token)
            canvas.addOutlineEntry(f"Key {token}", token)
        canvas.setTitle(f"Für {tokens[0]} €")

    return drawn(draw)


HTML = f"""<html lang="en-GB"><title>{TOKEN}</title><h1>Dues</h1>
<a href="https://example.com/?t={TOKEN}">pay</a> <a href="#{TOKEN}">one</a> <a href="#{OTHER}">two</a>
<table><tr><th>Berth<tr><td>12</table><p id="{TOKEN}" style="page-break-before: always">First
<p id="{OTHER}" style="page-break-before: always">Second"""
TYPST = f"""#set document(title: "{TOKEN}", author: "{TOKEN}")
= Dues
#link("https://example.com/?t={TOKEN}")[pay] #link(<{TOKEN}>)[one] #link(<{OTHER}>)[two]
#pagebreak()
= First <{TOKEN}>
#pagebreak()
= Second <{OTHER}>"""


@pytest.fixture(
    scope="module", params=["ReportLab", "Chromium", "Typst", "LibreOffice", "WeasyPrint", "pyHanko"]
)
def produced(request):
    producers.skip_without(request.param)
    return {
        "ReportLab": lambda: with_fields(TOKEN, OTHER),
        "Chromium": lambda: producers.printed(HTML)[0],
        "Typst": lambda: producers.typeset(TYPST),
        "LibreOffice": lambda: producers.converted(HTML)[0],
        "WeasyPrint": lambda: producers.laid_out(HTML, pdf_variant="pdf/ua-1"),
        "pyHanko": lambda: producers.signed(BLANK, stamp="Signed", reason=TOKEN),
    }[request.param]()


def link_targets(content):
    document = pypdfium2.PdfDocument(content)
    page, raw = document[0], pypdfium2.raw
    targets = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        destination = raw.FPDFLink_GetDest(document, raw.FPDFAnnot_GetLink(annotation))
        targets.append(raw.FPDFDest_GetDestPageIndex(document, destination))
        raw.FPDFPage_CloseAnnot(annotation)
    return targets


@pytest.mark.parametrize("pattern", [r"tok_\w+", r"\d+", r"\w+"])
def test_token_goes_while_pages_and_links_stay(produced, pattern):
    pdf = opened(produced)
    assert find_value(pdf, [TOKEN])
    assert redact_strings(pdf, masking(pattern))
    remove_copies(pdf)
    result = saved(pdf)
    assert not holds(pdf)
    assert find_value(opened(result), [TOKEN, OTHER]) is None
    assert opened(result).check_pdf_syntax() == []
    assert pixels(result) == pixels(produced)
    assert link_targets(result) == link_targets(produced)


def test_mask_that_matches_only_structure_matches_nothing(produced):
    pdf = opened(produced)
    assert not redact_strings(pdf, masking(r"Identity|D:\d+|node\d+|\bTf\b|ns\.adobe|W5M0"))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (b"a?t=tok%5F4f9a&b=%20", b"a?t=<ignored>&b=%20"),
        (b"a?t=tok_4f%39a/x", b"a?t=<ignored>/x"),
        ("é tok_1".encode(), "é <ignored>".encode()),
        (b"\x80 tok_1 \x9f\xad", b"\x80 <ignored> \x9f\xad"),
        ("\ufeff日 tok_1".encode("utf-16-be"), "\ufeff日 <ignored>".encode("utf-16-be")),
        ("\ufefftok_1".encode("utf-16-le"), "\ufeff<ignored>".encode("utf-16-le")),
    ],
)
def test_string_under_unknown_key_keeps_its_encoding(written, expected):
    pdf = opened()
    pdf.Root.Custom = [[pdf.make_indirect(String(written))]]
    assert redact_strings(pdf, MASK)
    assert bytes(pdf.Root.Custom[0][0]) == expected


def test_info_key_is_masked_whatever_it_is_called():
    pdf = opened()
    pdf.docinfo.ID = pdf.docinfo.Registry = TOKEN
    redact_strings(pdf, MASK)
    assert not holds(pdf)


@pytest.mark.parametrize("make", [String, lambda text: Dictionary(URI=text), lambda text: Array([text])])
def test_match_in_unreferenced_object_counts(make):
    pdf = opened()
    pdf.make_indirect(make(TOKEN))
    assert redact_strings(pdf, MASK)


def test_long_cycle_with_odd_keys_is_walked():
    pdf = opened()
    first = last = pdf.make_indirect(pikepdf.Object.parse(b"<< /a#ff (%s) /b /c#ff >>" % TOKEN.encode()))
    for _ in range(5000):
        last = pdf.make_indirect(Dictionary(Parent=last))
    first.Parent = pdf.Root.Chain = last
    assert find_value(pdf, [TOKEN])
    assert redact_strings(pdf, MASK)
    assert find_value(pdf, [TOKEN]) is None


def test_palette_and_glyph_streams_are_not_text():
    pdf = opened()
    palette, glyph = pdf.make_stream(b"123456"), pdf.make_stream(b"500 0 d0")
    pdf.Root.Custom = [
        [Name.Indexed, Name.DeviceRGB, 1, palette],
        [Name.Indexed, Name.DeviceRGB, 1, String("123456")],
        Dictionary(CharProcs=Dictionary(a=glyph)),
    ]
    assert not redact_strings(pdf, masking("123456|500"))


def test_scripts_rich_text_and_xfa_are_masked():
    pdf = opened()
    pdf.Root.OpenAction = Dictionary(S=Name.JavaScript, JS=pdf.make_stream(f"go('{TOKEN}')".encode("utf-16")))
    note = annotated(pdf, RC="<p>a tok_4f<b>9a77c1</b> z</p>")
    packet = pdf.make_stream(b"<xdp:xdp key='tok&#95;1'><v><![CDATA[tok_2]]></v>")
    pdf.Root.AcroForm = Dictionary(Fields=[], XFA=["preamble", packet])
    assert redact_strings(pdf, MASK)
    assert pdf.Root.OpenAction.JS.read_bytes().decode("utf-16") == "go('<ignored>')"
    assert note.RC == "<p>a &lt;ignored&gt;<b>&lt;ignored&gt;</b> z</p>"
    assert packet.read_bytes() == b"<xdp:xdp key='&lt;ignored&gt;'><v><![CDATA[<ignored>]]></v>"


def test_xmp_stays_well_formed_under_a_broad_mask():
    pdf = opened(producers.typeset(TYPST.replace('title: "', 'title: "R&D <'), pdf_standards="a-2b"))
    before = [element.tag for element in ElementTree.fromstring(pdf.Root.Metadata.read_bytes()).iter()]
    redact_strings(pdf, masking(r"\w+"))
    assert [
        element.tag for element in ElementTree.fromstring(pdf.Root.Metadata.read_bytes()).iter()
    ] == before
    assert pdf.open_metadata().pdfa_status == "2B"


def test_fields_and_button_states_stay_distinct():
    pdf = opened(with_fields(TOKEN, OTHER))
    pdf.Root.OpenAction = Dictionary(S=Name.ResetForm, Fields=[OTHER])
    redact_strings(pdf, MASK)
    fields = {str(field.T): field for field in pdf.Root.AcroForm.Fields}
    assert len(fields) == 5
    assert fields[str(pdf.Root.OpenAction.Fields[0])].Rect[1] == 660
    assert [fields["plan"].V in kid.AP.N for kid in fields["plan"].Kids] == [False, True]


def test_match_across_the_parts_of_a_field_name():
    pdf = opened()
    parent = pdf.make_indirect(Dictionary(T="card"))
    parent.Kids = [annotated(pdf, subtype="/Widget", T=name, Parent=parent) for name in ("4111", "holder")]
    assert redact_strings(pdf, masking(r"(?<=card\.)\d+"))
    assert [parent.T, *(kid.T for kid in parent.Kids)] == ["card", "<ignored>", "holder"]


def test_name_tree_is_sorted_again():
    pdf = opened()
    names = ["a", "b", TOKEN, OTHER]
    leaves = [Dictionary(Names=[name, [index]], Limits=[name, name]) for index, name in enumerate(names)]
    pdf.Root.Names = Dictionary(Dests=Dictionary(Kids=leaves))
    link = annotated(pdf, subtype="/Link", A=Dictionary(S=Name.GoTo, D=OTHER))
    redact_strings(pdf, MASK)
    members = list(pdf.Root.Names.Dests.Names)
    keys = [str(key) for key in members[::2]]
    assert keys == sorted(set(keys))
    assert members[1::2][keys.index(str(link.A.D))] == [3]
    assert not holds(pdf)


def attached(content):
    pdf = opened()
    pdf.attachments["file"] = pikepdf.AttachedFileSpec(pdf, content)
    return pdf


def redacted_file(content, mask=MASK):
    pdf = attached(content)
    has_matched = redact_embedded_files(pdf, mask)
    stream = pdf.attachments["file"].obj.EF.F
    result = stream.read_bytes()
    assert has_matched == (result != content)
    assert (stream.Params.Size, bytes(stream.Params.CheckSum)) == (len(result), hashlib.md5(result).digest())
    return result


def zipped(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_attached_text_keeps_its_encoding(encoding):
    assert redacted_file(f"Für € {TOKEN}\r\n".encode(encoding)) == "Für € <ignored>\r\n".encode(encoding)


@pytest.mark.parametrize(
    ("xml", "pattern", "expected"),
    [
        ("<a><id>12</id><n>12</n></a>", r"<id>\d+</id>", "<a><id>&lt;ignored&gt;</id><n>12</n></a>"),
        ("<a b='R&amp;D'>&#82;&amp;D!</a>", "R&D", "<a b='&lt;ignored&gt;'>&lt;ignored&gt;!</a>"),
        ("<h1>it&#39;s<!-- 7 --></h1>", r"\d+", "<h1>it&lt;ignored&gt;s<!-- <ignored> --></h1>"),
        ('<!DOCTYPE a [<!ENTITY e "k_1">]><a>to&e;</a>', r"tok_\w+", "<a>&lt;ignored&gt;</a>"),
    ],
)
def test_attached_xml_stays_well_formed(xml, pattern, expected):
    assert redacted_file(xml.encode(), masking(pattern)).decode() == expected


def test_members_of_nested_archives_are_masked():
    inner = zipped({f"{TOKEN} a": TOKEN, f"{OTHER} a": "kept"})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo(f"{TOKEN}.zip")
        member.size = len(inner)
        archive.addfile(member, io.BytesIO(inner))
    assert find_value(attached(packed.getvalue()), [OTHER]) == "an attached file"
    with tarfile.open(fileobj=io.BytesIO(redacted_file(packed.getvalue()))) as archive:
        result = zipfile.ZipFile(archive.extractfile("<ignored>.zip"))
        members = {name: result.read(name) for name in result.namelist()}
    assert members == {"<ignored> a": b"<ignored>", "<ignored>~2 a": b"kept"}


@pytest.mark.parametrize(
    "content",
    [
        b"\x89PNG\0\1" + TOKEN.encode(),
        zipped({"a": "b"}),
        gzip.compress(b"a"),
        b"PK\3\4" + TOKEN.encode(),
        BLANK,
    ],
    ids=["binary", "zip", "gzip", "broken zip", "PDF"],
)
def test_file_that_is_only_hashed_or_has_no_match_is_left_alone(content):
    assert redacted_file(content) == content


def test_attached_pdf_with_a_match_is_replaced():
    for inner in (drawn(writing(TOKEN)), with_fields(TOKEN, OTHER), saved(attached(TOKEN.encode()))):
        assert find_value(attached(inner), [TOKEN]) == "an attached file"
        assert redacted_file(inner) == b"<ignored>"


def test_archive_too_large_to_edit_is_replaced(monkeypatch):
    monkeypatch.setattr(file_contents, "MAX_UNPACKED_BYTES", 10)
    assert redacted_file(zipped({TOKEN: "a" * 11})) == b"<ignored>"


def test_removed_annotation_takes_its_popup_replies_and_tag():
    pdf = opened()
    note = annotated(pdf, Contents=TOKEN)
    note.Popup = annotated(pdf, subtype="/Popup", Parent=note)
    annotated(pdf, IRT=annotated(pdf, IRT=note), Contents=TOKEN)
    annotated(pdf, Contents="stays")
    tag = pdf.make_indirect(Dictionary(S=Name.Annot, Alt=TOKEN, K=[3, Dictionary(Type=Name.OBJR, Obj=note)]))
    pdf.Root.StructTreeRoot = Dictionary(K=tag)
    pdf.Root.OpenAction = Dictionary(S=Name.Hide, T=note)
    remove_annotations(pdf, {0: [0]})
    assert [found.Contents for found in pdf.pages[0].Annots] == ["stays"]
    assert tag.K == [3]
    assert not holds(pdf)


def test_field_goes_with_its_last_widget():
    pdf = opened()
    field = pdf.make_indirect(Dictionary(T="key", V=TOKEN))
    field.Kids = [annotated(pdf, page, "/Widget", Parent=field) for page in (0, 1)]
    pdf.Root.AcroForm = Dictionary(Fields=[field], CO=[field])
    remove_annotations(pdf, {0: [0]})
    assert (len(field.Kids), field.V) == (1, TOKEN)
    remove_annotations(pdf, {1: [0]})
    assert pdf.Root.AcroForm == Dictionary(Fields=[], CO=[])
    assert not holds(pdf)


def test_annotation_that_another_page_shows_stays_there():
    pdf = opened()
    pdf.pages[0].Annots = pdf.pages[1].Annots = pdf.make_indirect(Array([annotated(pdf, Contents="both")]))
    remove_annotations(pdf, {0: [0]})
    assert (len(pdf.pages[0].Annots), pdf.pages[1].Annots[0].Contents) == (0, "both")


def test_texts_of_tags_above_cut_content_are_replaced():
    pdf = opened()
    first, second = (page.obj for page in pdf.pages)
    tags = [
        Dictionary(Pg=first, ActualText="a", K=Dictionary(E="b", K=[0])),
        Dictionary(Pg=first, ActualText="c", K=1),
        Dictionary(Pg=second, ActualText="d", K=0),
        Dictionary(Pg=second, ActualText="e", K=Dictionary(Type=Name.MCR, Pg=first, MCID=2)),
    ]
    pdf.Root.StructTreeRoot = Dictionary(K=tags)
    remove_tag_texts(pdf, {0: [0, 2]})
    assert [tag.ActualText for tag in pdf.Root.StructTreeRoot.K] == ["<ignored>", "c", "d", "<ignored>"]
    assert pdf.Root.StructTreeRoot.K[0].K.E == "<ignored>"


def test_other_copies_of_content_are_removed():
    pdf = opened(drawn(writing("Kept"), writing(TOKEN)))
    page = pdf.pages[0].obj
    pdf.Root.OpenAction = [pdf.pages[1].obj, Name.Fit]
    pdf.Root.Dropped = pdf.make_indirect(Dictionary(Type=Name.Page, Contents=pdf.pages[1].Contents))
    del pdf.pages[1]
    copy = pdf.make_stream(TOKEN.encode())
    page.Thumb, page.PieceInfo = copy, Dictionary(Editor=Dictionary(Private=copy))
    pdf.Root.Picture = pdf.make_stream(b"", Subtype=Name.Image, Alternates=[Dictionary(Image=copy)])
    pdf.Root.Unplaced = pdf.make_indirect(Dictionary(Rect=[0, 0, 1, 1], AP=Dictionary(N=copy)))
    pdf.Root.Metadata = pdf.make_stream(f"<x><xmp:Thumbnails>{TOKEN}</xmp:Thumbnails><y/></x>".encode())
    remove_copies(pdf)
    assert not holds(pdf)
    assert holds(pdf, "Kept")
    assert pdf.Root.Metadata.read_bytes() == b"<x><y/></x>"


def test_copy_of_a_signed_file_is_unsigned_and_keeps_its_stamp():
    original = producers.signed(BLANK, stamp="Sealed", certify=True)
    pdf = opened(original)
    remove_copies(pdf)
    result = saved(pdf)
    assert not re.search(rb"/ByteRange|/Perms|/SigFlags", result)
    assert pixels(result) == pixels(original) != pixels(BLANK)


VALUE = "Zoë & 4f9a/77"


@pytest.mark.parametrize(
    "written",
    [
        *(VALUE.encode(encoding) for encoding in ("utf-8", "pdfdoc", "utf-16-be", "utf-16-le")),
        b"a" + VALUE.encode().hex().upper().encode(),
        b"Zo%C3%AB%20%26%204f9a%2F77",
        b"Zo%C3%AB+%26+4f9a%2F77",
        b"Zo&#235; &amp; 4f9a&#x2f;77",
        "Zo&#235; &amp; 4f9a/77".encode("utf-16"),
    ],
)
def test_search_sees_through_encodings(written):
    in_string, in_stream = opened(), opened()
    annotated(in_string, A=Dictionary(URI=String(b"x" + written)))
    in_stream.Root.Custom = in_stream.make_stream(written)
    assert (find_value(in_string, [TOKEN, VALUE]), find_value(in_stream, [VALUE])) == ("a link", "a stream")


def test_search_reads_names_and_keys():
    for custom in (Name(f"/{VALUE}"), Dictionary({f"/{VALUE}": 1})):
        pdf = opened()
        pdf.Root.Custom = custom
        assert find_value(pdf, [VALUE])


@pytest.mark.parametrize(
    ("content", "is_found"),
    [
        (b"(No. 12345678) Tj", True),
        (b"(a (b) \\061234\\\n5678) Tj", True),
        (b"[(1234) -20 <35363738>] TJ", True),
        (b"[(12345678) -900 (9)] TJ", True),
        (b"/Span <</ActualText <feff00310032003300340035003600370038>>> BDC", True),
        (b"BI /W 1 ID ((( EI (12345678) Tj", True),
        (b"12345678 0.12345678 m [12345678] 0 d", False),
        (b"(912345678) Tj (123456789) Tj (0.12345678) Tj", False),
        (b"<feff003900310032003300340035003600370038> Tj", False),
    ],
)
def test_search_for_digits_in_a_content_stream(content, is_found):
    pdf = opened()
    pdf.pages[0].Contents = pdf.make_stream(content)
    assert find_value(pdf, ["12345678"]) == ("a content stream" if is_found else None)


def test_search_passes_over_pictures_font_programs_and_tag_ids():
    pdf = opened()
    picture, font = pdf.make_stream(TOKEN.encode(), Subtype=Name.Image), pdf.make_stream(TOKEN.encode())
    pdf.Root.Custom = Dictionary(Picture=picture, FontFile2=font, ID="node00000012")
    assert find_value(pdf, [TOKEN, "00000012"]) is None


def test_search_finds_a_value_across_two_chunks():
    assert literals.Literals([TOKEN]).occur_in(b" " * (literals.CHUNK_BYTES - 3) + TOKEN.encode())


def test_search_refuses_a_value_too_short_to_look_up():
    with pytest.raises(ValueError, match="at least 8 characters"):
        find_value(opened(), ["1234567"])


def test_encrypted_file_still_opens():
    pdf = opened(rewritten(with_fields(TOKEN, OTHER), encryption=pikepdf.Encryption(owner="owner", R=4)))
    redact_strings(pdf, masking(r"(?s).+"))
    output = io.BytesIO()
    pdf.save(output, encryption=True)
    assert opened(output.getvalue()).docinfo.Title == "<ignored>"
