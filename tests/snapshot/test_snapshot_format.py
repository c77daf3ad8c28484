import base64
import unicodedata
import zlib
from contextlib import closing
from dataclasses import replace

import pypdfium2
import pytest
from cases.parts import form
from documents import drawn, flowed, prose, rewritten, text_page, writing
from helpers import DATA, check, snapshot_of
from hypothesis import given
from hypothesis import strategies as st

from pytest_pdfcmp._engine.page_reading import page_reading
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.errors import DamagedSnapshot
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import Frame, Grid, Joint, Page, Signature, Span
from pytest_pdfcmp._model.page_parts import Item, Style
from pytest_pdfcmp._pdf.document import PdfFile
from pytest_pdfcmp._snapshot.encoding import decode_page, decode_signature, encode_page
from pytest_pdfcmp._snapshot.snapshot import Snapshot, read_snapshot, write_snapshot

AWKWARD = [
    "== end ==",
    "== page 2 ==",
    "seal 0",
    "<<<<<<< ours",
    "=======",
    "\u2028",
    "\f",
    "\r\n",
    "a | b",
    " ",
    "\\",
]
texts = st.one_of(st.sampled_from(AWKWARD), st.text(st.characters()))
points = st.integers(-20_000, 20_000).map(lambda twentieths: twentieths / 20)
styles = st.builds(Style, texts, st.sampled_from([4.0, 10.5]), st.tuples(*[st.integers(0, 255)] * 4))
spans = st.builds(
    Span, texts, st.sampled_from(Joint), *[points] * 4, st.sampled_from([0.0, 32.5]), styles, st.booleans()
)
items = st.builds(
    Item,
    st.sampled_from(["links", "fields", "attachments"]),
    texts,
    texts,
    st.builds(Box, *[points] * 4),
    st.none() | st.tuples(st.integers(1, 9), st.none() | points),
    st.lists(st.tuples(texts, texts), max_size=2).map(tuple),
)


def grids(channels):
    return st.binary(min_size=6 * channels, max_size=6 * channels).map(
        lambda data: Grid(4.5, 3, 2, channels, data)
    )


@st.composite
def pages(draw):
    words = tuple(draw(st.lists(spans, max_size=6)))
    frame = Frame(595.28, 841.89, 90, Box(0, 0, 841.89, 595.28))
    found = tuple(draw(st.lists(items, max_size=2)))
    inks = tuple(range(len(words)))
    return Signature(
        Page(frame, words, found, "digest"), inks, (), b"", bytes(16), draw(grids(3)), draw(grids(1))
    )


@given(
    st.lists(pages(), min_size=1, max_size=3),
    st.lists(items, max_size=2),
    st.lists(texts, min_size=1, max_size=2),
)
def test_any_content_round_trips(content, document_items, patterns):
    entries = [encode_page(page, number, "") for number, page in enumerate(content, 1)]
    data = write_snapshot(Snapshot({"ignore_text": patterns}, entries, document_items))
    snapshot = read_snapshot(data)
    assert list(map(decode_signature, snapshot.pages)) == content
    assert list(snapshot.items) == document_items
    assert snapshot.options == {"ignore_text": patterns}
    assert all(line == line.rstrip() for line in data.decode().split("\n"))


@pytest.fixture(scope="module")
def approved():
    pdf = drawn(writing("Größe 1,204.50"), writing("Second page"))
    return pdf, snapshot_of(pdf)


@given(st.data())
def test_a_damaged_snapshot_gives_our_error_or_a_mismatch(approved, data):
    pdf, snapshot = approved
    start = data.draw(st.integers(0, len(snapshot)))
    stop = start + data.draw(st.sampled_from([0, 1, 2, 40, 400, len(snapshot)]))
    damaged = snapshot[:start] + data.draw(st.binary(max_size=4) | st.just(snapshot[:90])) + snapshot[stop:]
    try:
        matches = check(damaged, pdf).matches
    except DamagedSnapshot:
        return
    assert not matches or damaged.decode("utf-8-sig").split() == snapshot.decode().split()


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(),
        lambda data: data + b"\n\n",
        lambda data: data.replace(b"\n", b" \n"),
        lambda data: unicodedata.normalize("NFD", data.decode()).encode(),
    ],
    ids=["CRLF", "BOM", "no last newline", "blank lines", "trailing spaces", "decomposed accents"],
)
def test_checkouts_and_hooks_do_no_harm(approved, save):
    pdf, snapshot = approved
    assert check(save(snapshot), pdf).matches


@pytest.mark.parametrize(
    "grid",
    ["4.5 2000000 2000000", f"4.5 10 10 {base64.b64encode(zlib.compress(bytes(50_000_000))).decode()}"],
    ids=["claims a huge size", "inflates past its size"],
)
def test_an_impossible_grid_is_refused_before_it_is_unpacked(approved, grid):
    pdf, data = approved
    snapshot = read_snapshot(data)
    forged = [replace(page, graphics=grid, fingerprint="") for page in snapshot.pages]
    with pytest.raises(DamagedSnapshot, match="signature of page 1 cannot be read"):
        check(write_snapshot(replace(snapshot, pages=forged)), pdf)


def test_a_page_of_text_takes_under_12_kb():
    assert len(snapshot_of(drawn(text_page(0)))) < 12_000


def test_masked_text_is_not_stored():
    snapshot = snapshot_of(drawn(writing("Card 4111-1111")), ignore_text=r"\d+-\d+")
    assert [span.text for span in decode_page(read_snapshot(snapshot).pages[0]).spans] == [
        "Card",
        "<ignored>",
    ]


def as_other_rules_would_read_it(snapshot, change):
    stored = read_snapshot(snapshot)
    signed = decode_signature(stored.pages[0])
    words, inks = zip(*change(list(zip(signed.page.spans, signed.inks, strict=True))), strict=True)
    entry = encode_page(replace(signed, page=replace(signed.page, spans=words), inks=inks), 1, "")
    return write_snapshot(replace(stored, pages=[entry]))


def test_a_snapshot_outlives_rules_that_read_other_words():
    pdf = flowed([prose(0, 40), prose(1, 40)])
    older = as_other_rules_would_read_it(
        snapshot_of(pdf),
        lambda words: [(span._replace(text=span.text[::-1]), ink) for span, ink in words[::2]],
    )
    assert check(older, pdf).matches
    assert not check(older, flowed([prose(0, 40), prose(2, 40)])).matches


def test_a_snapshot_outlives_another_block_order_even_after_a_rewrite():
    pdf = flowed([prose(0, 40), prose(1, 40)])
    older = as_other_rules_would_read_it(
        snapshot_of(pdf), lambda words: [(span._replace(joint=Joint.ROW), ink) for span, ink in words[::-1]]
    )
    shifted = rewritten(
        pdf, lambda document: document.pages[0].contents_add(b"1 0 0 1 .1 .1 cm\n", prepend=True)
    )
    assert check(older, shifted).matches


@pytest.mark.parametrize("pdf", sorted(DATA.glob("format-1/*.pdf")), ids=lambda pdf: pdf.stem)
def test_snapshots_in_format_1_still_pass(pdf):
    name = pdf.name.split(".")[0]
    options = {"ignore_text": r"\d{1,2} [A-Z][a-z]+ \d{4}"} if name == "masked" else {}
    snapshot = pdf.with_name(f"{name}.pdfsnap").read_bytes()
    assert check(snapshot, pdf, **options).matches
    assert not check(snapshot, drawn(writing("Other")), **options).matches


def test_pages_are_never_drawn_on_the_bitmap_that_macos_draws_text_heavier_on(monkeypatch):
    kinds, create = set(), pypdfium2.raw.FPDFBitmap_CreateEx

    def recording(width, height, kind, *rest):
        kinds.add(kind)
        return create(width, height, kind, *rest)

    monkeypatch.setattr(pypdfium2.raw, "FPDFBitmap_CreateEx", recording)
    with (
        spooled(form("textfield", value="Ines")) as source,
        closing(PdfFile("form", source.file, None)) as file,
        page_reading(file, 1, Options()) as reading,
    ):
        reading.signature()
    assert pypdfium2.raw.FPDFBitmap_BGRA in kinds
    assert pypdfium2.raw.FPDFBitmap_BGRx not in kinds


@pytest.mark.parametrize("path", sorted(DATA.glob("format-2-pages/*.pdf")), ids=lambda path: path.stem)
def test_pages_that_were_stored_when_less_was_read_still_pass(path):
    pdf, snapshot = path.read_bytes(), path.with_suffix(".pdfsnap").read_bytes()

    def with_content(content):
        return rewritten(pdf, lambda document: document.pages[0].contents_add(content))

    assert check(snapshot, pdf).matches
    assert check(snapshot, with_content(b"q Q")).matches
    assert not check(snapshot, with_content(b"40 40 30 30 re f")).matches


def test_format_1_still_lets_a_picture_slip_to_the_next_pixel():
    def moved(right):
        def edit(pdf):
            pdf.pages[0].contents_add(b"1 0 0 1 %.2f 0 cm " % right, prepend=True)

        return rewritten((DATA / "format-1-slip/logo.pdf").read_bytes(), edit)

    snapshot = (DATA / "format-1-slip/logo.pdfsnap").read_bytes()
    assert check(snapshot, moved(0.05)).matches
    assert not check(snapshot, moved(3)).matches
