import io
import re

import pikepdf
import pytest
from documents import drawn, rewritten, writing

from pytest_pdfcmp import UnreadablePdf, compare
from pytest_pdfcmp._model.limits import MAX_FILE_BYTES, MAX_PAGES

PDF = drawn(writing("Total 10"), writing("Terms"))
OTHER = drawn(writing("Total 12"), writing("Terms"))
LOCKED = rewritten(PDF, encryption=pikepdf.Encryption(user="open", owner="own"))


def closed_file():
    with io.BytesIO(PDF) as file:
        return file


@pytest.mark.parametrize(
    ("pdf", "cause"),
    [
        (b"", "is empty"),
        (PDF[:-200], "is truncated"),
        (rewritten(PDF, linearize=True)[:-300], "is truncated"),
        (LOCKED, "is encrypted and needs a password"),
        (rewritten(PDF, lambda pdf: pdf.pages.__delitem__(slice(None))), "has no pages"),
        (b"<!DOCTYPE html><title>502 Bad Gateway</title>", 'is an HTML page titled "502 Bad Gateway"'),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "is a Git LFS pointer"),
        (b'{"error": "no such invoice"}', "has no PDF header"),
        (b"%PDF-1.7\nnonsense\n%%EOF\n", "is damaged"),
        (io.StringIO("%PDF-1.4"), "is open in text mode"),
        (PDF.decode("latin-1"), "was given as text"),
        (closed_file(), "is a closed file"),
        ("no/such.pdf", "no/such.pdf does not exist"),
        (".", "is a folder"),
        (None, "is None"),
        (42, "not int"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_what_is_no_pdf_gets_one_sentence_that_names_the_cause(pdf, cause):
    with pytest.raises(UnreadablePdf, match=re.escape(cause)) as refusal:
        compare(PDF, pdf)
    assert "\n" not in str(refusal.value)


def test_what_cannot_be_read_is_never_approved(project):
    project.one_test("None")
    result = project.run("--snapshot-update")
    result.stdout.fnmatch_lines(["E * pytest_pdfcmp.UnreadablePdf: The PDF is None*"])
    result.stdout.no_fnmatch_line("*pytest_pdfcmp?_*")
    assert not project.snapshots()


def test_a_password_opens_a_locked_file_and_does_no_harm_to_others():
    restricted = rewritten(PDF, encryption=pikepdf.Encryption(user="", owner="own"))
    assert compare(PDF, LOCKED, password="open", checks=["text", "graphics"]).matches
    assert compare(PDF, restricted, password="x", checks=["text", "graphics"]).matches
    with pytest.raises(UnreadablePdf, match="the password given is wrong"):
        compare(PDF, LOCKED, password="guess")


def with_boxes(**boxes):
    def edit(pdf):
        for page in pdf.pages:
            for name, box in boxes.items():
                page.obj[f"/{name}"] = box

    return lambda pdf: rewritten(pdf, edit)


@pytest.mark.parametrize(
    "save",
    [
        lambda pdf: b"Notice: undefined index\n" * 200 + pdf,
        lambda pdf: b"\xef\xbb\xbf" + pdf,
        lambda pdf: pdf + b"<html>footer</html>" * 900,
        lambda pdf: pdf + bytes(5000),
        lambda pdf: pdf.removesuffix(b"%%EOF\n"),
        lambda pdf: re.sub(rb"startxref\s+\d+", b"startxref\n17", pdf),
        lambda pdf: re.sub(rb"\d{10} 00000 n", b"0000000009 00000 n", pdf),
        lambda pdf: re.sub(rb"(?s)\nxref.*trailer", b"\ntrailer", pdf),
        with_boxes(CropBox=[-100, -100, 9000, 9000]),
        with_boxes(CropBox=[0, 0, 0, 0]),
    ],
    ids=[
        "bytes before",
        "BOM",
        "bytes after",
        "padding",
        "no end marker",
        "wrong table offset",
        "wrong object offsets",
        "no table",
        "crop box too large",
        "empty crop box",
    ],
)
def test_what_viewers_open_reads_like_a_clean_file(save):
    assert compare(PDF, save(PDF)).matches
    assert compare(save(PDF), save(OTHER)).changed_pages == [1]


def test_a_path_may_have_spaces_and_accents(tmp_path):
    path = tmp_path / "relevé de compte 請求.pdf"
    path.write_bytes(PDF)
    assert compare(path, str(path)).matches


def test_a_file_still_open_for_writing_is_read_whole(tmp_path):
    with (tmp_path / "out.pdf").open("wb") as file:
        file.write(PDF)
        assert compare(PDF, file).matches


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "huge.pdf").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(UnreadablePdf, match="larger than the limit of 1 GB"):
        compare(PDF, tmp_path / "huge.pdf")


def test_a_file_over_the_page_limit_is_refused():
    with pytest.raises(UnreadablePdf, match="has 10,001 pages, over the limit of 10,000"):
        compare(PDF, drawn(*[lambda canvas: None] * (MAX_PAGES + 1)))


@pytest.mark.parametrize("size", [(5e6, 5e6), (3, 1e6), (1, 1)])
def test_pages_of_any_size_are_compared(size):
    old, new = (
        drawn(lambda canvas, share=share: canvas.rect(0, 0, size[0], size[1] * share, 0, 1), size=size)
        for share in (1, 0.2)
    )
    assert compare(old, rewritten(old, qdf=True)).matches
    assert not compare(old, new).matches
