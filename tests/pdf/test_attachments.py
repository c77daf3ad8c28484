"""Attached files are found wherever they hang, and compared by their content."""

import gzip
import io
import tarfile
import zipfile

import pikepdf
import pytest
from documents import drawn, rewritten, writing
from helpers import check, message, snapshot_of
from pikepdf import Dictionary, Name

from pytest_pdfcmp import compare, read_pdf
from pytest_pdfcmp._pdf import file_contents

PLAIN = drawn(writing("Invoice"), writing("Terms"))


def attached(content, to=PLAIN, **details):
    def edit(pdf):
        pdf.attachments["data"] = pikepdf.AttachedFileSpec(pdf, content, **details)

    return rewritten(to, edit)


def zipped(content, year):
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:
        archive.writestr(zipfile.ZipInfo("member", (year, 1, 1, 0, 0, 0)), content)
    return stored.getvalue()


def tarred(content, year):
    stored, member = io.BytesIO(), tarfile.TarInfo("member")
    member.size, member.mtime = len(content), year
    with tarfile.open(fileobj=stored, mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return stored.getvalue()


def dated_pdf(text, year):
    def edit(pdf):
        with pdf.open_metadata() as metadata:
            metadata["xmp:CreateDate"] = f"{year}-01-01T00:00:00Z"
        note = Dictionary(Subtype=Name.Text, Rect=[9, 9, 30, 30], M=f"D:{year}0101")
        pdf.pages[0].Annots = [note]

    return rewritten(drawn(writing(text.decode())), edit)


PACKINGS = {
    "PDF": dated_pdf,
    "gzip": lambda content, year: gzip.compress(content, mtime=year),
    "tar.gz": lambda content, year: gzip.compress(tarred(content, year), mtime=year),
    "PDF in a zip": lambda content, year: zipped(dated_pdf(content, year), year),
    "zip in a PDF": lambda content, year: attached(zipped(content, year), mod_date=f"D:{year}0101"),
}


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
def test_the_content_of_an_attachment_counts_and_its_dates_do_not(pack):
    old = attached(pack(b"Total 10", 2025))
    assert compare(old, attached(pack(b"Total 10", 2026))).matches
    assert not compare(old, attached(pack(b"Total 12", 2025))).matches


@pytest.mark.parametrize("start", [b"\x1f\x8b\x08", b"PK\x03\x04", b"%PDF-1.7\n", b"\x89PNG\0"])
def test_a_file_that_cannot_be_opened_goes_by_its_bytes(start):
    assert not compare(attached(start + b"\xff10"), attached(start + b"\xff12")).matches


def test_what_is_packed_too_deep_or_unpacks_too_large_goes_by_its_bytes(monkeypatch):
    nested = b"Total"
    for _ in range(file_contents.MAX_NESTING + 1):
        nested = gzip.compress(nested)
    assert "SHA-256" in file_contents.file_text(nested)
    monkeypatch.setattr(file_contents, "MAX_UNPACKED_BYTES", 100)
    assert "SHA-256" in file_contents.file_text(gzip.compress(b"a" * 101))
    assert "CRC" in file_contents.file_text(zipped(b"a" * 101, 2025))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_masks_apply_to_text_in_other_encodings(encoding):
    def export(date, total, encoding=encoding):
        return attached(f"Müller;{date};{total} €\n".encode(encoding))

    old, masks = export("5 März 2026", 10), {"ignore_text": [r"\d+ \w+ \d{4}"]}
    assert compare(old, export("17 Mai 2026", 10), **masks).matches
    assert "Müller" in message(old, export("17 Mai 2026", 12), **masks)
    assert not compare(old, export("5 März 2026", 10, "utf-8"), **masks).matches


def on_a_form(pdf, files):
    form = pdf.make_stream(b"", Subtype=Name.Form, BBox=[0, 0, 9, 9], AF=files)
    pdf.pages[0].Resources.XObject = Dictionary(Chart=form)


def on_a_tag(pdf, files):
    pdf.Root.StructTreeRoot = Dictionary(K=Dictionary(S=Name.Formula, AF=files))


def on_marked_content(pdf, files):
    pdf.pages[0].Resources.Properties = Dictionary(Source=Dictionary(MCAF=files))


OWNERS = {
    "document": lambda pdf, files: setattr(pdf.Root, "AF", files),
    "page": lambda pdf, files: setattr(pdf.pages[0].obj, "AF", files),
    "form": on_a_form,
    "tag": on_a_tag,
    "marked content": on_marked_content,
}


def associated(content, owner):
    def edit(pdf):
        OWNERS[owner](pdf, [Dictionary(F="factur-x.xml", EF=Dictionary(F=pdf.make_stream(content)))])

    return rewritten(PLAIN, edit)


@pytest.mark.parametrize("owner", OWNERS)
def test_a_file_that_is_only_associated_is_an_attachment(owner):
    old, new = associated(b"<t>10</t>", owner), associated(b"<t>12</t>", owner)
    assert read_pdf(old).attachments == {"factur-x.xml": b"<t>10</t>"}
    assert "attachment changed" in message(old, new)
    assert not check(snapshot_of(PLAIN), new).matches


def test_a_file_of_a_page_that_is_left_out_is_left_out():
    assert compare(associated(b"10", "page"), associated(b"12", "page"), pages=[2]).matches


def test_a_file_that_is_both_attached_and_associated_is_one_change():
    def both(content):
        return rewritten(
            attached(content), lambda pdf: setattr(pdf.Root, "AF", [pdf.attachments["data"].obj])
        )

    assert len(compare(both(b"10"), both(b"12")).changes) == 1


def test_a_file_with_two_contents_is_compared_by_both():
    def attached(content):
        def edit(pdf):
            pdf.attachments["factur-x.xml"] = file = pikepdf.AttachedFileSpec(pdf, b"<t>10</t>")
            file.obj.EF.F = pdf.make_stream(content)

        return rewritten(PLAIN, edit)

    assert "12" in message(attached(b"<t>10</t>"), attached(b"<t>12</t>"))
    assert list(read_pdf(attached(b"<t>10</t>")).attachments) == ["factur-x.xml"]
