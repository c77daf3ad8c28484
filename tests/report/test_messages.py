"""One cause reads as one change."""

import pickle

import pikepdf
from documents import drawn, flowed, prose, rewritten, scan, showing, text_page, writing
from helpers import DATA, message
from reportlab.platypus import Table

from pytest_pdfcmp import PdfMismatch, compare


def numbered(pages):
    return drawn(*(text_page(page, footer=f"Page {n} of {len(pages)}") for n, page in enumerate(pages, 1)))


def body(text):
    return text.splitlines()[2:]


def test_an_inserted_page_is_one_change():
    old, new = (drawn(*map(text_page, pages)) for pages in ([1, 2, 3, 4], [1, 2, 9, 3, 4]))
    assert compare(old, new).changed_pages == [3]
    assert body(message(old, new))[0] == "page 3 inserted"
    assert body(message(new, old))[0] == "page 3 removed"
    assert compare(new, old).changed_pages == []


def test_a_moved_page_is_one_change():
    old, new = (drawn(*map(text_page, pages)) for pages in ([1, 2, 3, 4, 5], [1, 5, 2, 3, 4]))
    assert body(message(old, new)) == ["page 2 moved from page 5"]


def test_scans_are_aligned_by_their_looks():
    old, new = (
        drawn(*(showing(scan(n), quality=q) for n in ns)) for ns, q in (([1, 2, 3], 90), ([1, 7, 2, 3], 70))
    )
    assert body(message(old, new)) == ["page 2 inserted"]


def test_page_numbers_fold_into_one_line():
    lines = body(message(numbered([1, 2, 3, 4, 5]), numbered([1, 2, 9, 3, 4, 5])))
    assert [line for line in lines if not line.startswith(" ")][:2] == [
        "page 3 inserted",
        "Changed along with that: page numbers on pages 1, 2 and 4-6.",
    ]


def test_a_footer_that_changed_on_every_page_folds_into_one_line():
    old, new = (
        drawn(*(text_page(n, footer=footer) for n in range(6))) for footer in ("Tel 555 0100", "Tel 555 0199")
    )
    assert body(message(old, new)) == ["pages 1-6  text changed", "    Tel 555 [-0100-]{+0199+}"]


def test_different_amounts_in_the_same_place_are_not_folded():
    old, new = (drawn(*(text_page(n, f"{n}{cents}") for n in (5, 6, 7))) for cents in (".10", ".20"))
    assert all(f"[-{n}.10-]{{+{n}.20+}}" in message(old, new) for n in (5, 6, 7))


def test_an_added_paragraph_is_shown_once_and_later_pages_only_reflowed():
    paragraphs = [prose(n, 70) + "." for n in range(30)]
    added = "Late payment costs two percent a month. " * 5
    old, new = (
        flowed(parts, footer="Page {page}") for parts in (paragraphs, [paragraphs[0], added, *paragraphs[1:]])
    )
    lines = body(message(old, new))
    assert lines[0] == "page 1  text changed"
    assert lines[1].startswith("    {+Late payment costs")
    assert lines[2] == "Everything else on pages 1-5 only moved."


def test_a_row_that_overflows_onto_a_new_page_is_shown_once():
    def statement(numbers):
        rows = [["Ref", "Item", "Amount"], *([f"T{n}", prose(n, 3), f"{n * 7}.50"] for n in numbers)]
        return flowed([Table(rows, [80, 220, 80], repeatRows=1)], footer="Page {page}")

    text = message(statement(range(74)), statement([0, 1, 999, *range(2, 74)]))
    assert text.count("{+") == 1
    assert "{+T999 | " in text
    assert "Page 3 was added by the reflow." in text


def test_an_edit_on_a_page_that_reflowed_is_still_shown():
    paragraphs = [prose(n, 70) + "." for n in range(30)]
    edited = [prose(99, 60), *paragraphs[:20], paragraphs[20] + " Void.", *paragraphs[21:]]
    assert "{+Void.+}" in message(flowed(paragraphs), flowed(edited))


def test_a_changed_amount_is_shown_with_its_row():
    folder = DATA / "pairs" / "reportlab-statement"
    assert body(message(folder / "before.pdf", folder / "digit.pdf"))[:2] == [
        "page 2  no longer adds up",
        '    "Direct debit Northern Water" is 0.01 more than the running balance, 5,325.10:'
        " 15 Feb | Direct debit Northern Water | T132540 | -34.05 | [-5,325.10-]{+5,325.11+}",
    ]


def test_the_message_stays_short_when_everything_changed():
    text = message(drawn(*map(text_page, range(16))), drawn(*map(text_page, range(100, 116))))
    assert "on pages 1-16 of 16" in text
    assert len(text.splitlines()) < 45
    assert len(text) < 9000


def test_pages_that_all_look_alike_are_told_apart():
    old, new = (
        drawn(*(text_page(0, total if n in (4, 6) else "1.00") for n in range(9)))
        for total in ("1.00", "2.00")
    )
    assert compare(old, new).changed_pages == [5, 7]


def test_control_codes_in_a_pdf_never_reach_the_terminal():
    def noted(text):
        note = pikepdf.Dictionary(Subtype=pikepdf.Name.Text, Rect=[9, 9, 30, 30], Contents=text)
        link = pikepdf.Dictionary(S=pikepdf.Name.URI, URI=text.encode())
        annotations = [note, pikepdf.Dictionary(Subtype=pikepdf.Name.Link, Rect=[50, 9, 80, 30], A=link)]
        return rewritten(drawn(writing("Terms")), lambda pdf: setattr(pdf.pages[0], "Annots", annotations))

    text = message(noted("Terms"), noted("\x1b[2J\u202eTerms"))
    assert "Terms -> \\u{1b}[2J\\u{202e}Terms" in text
    assert text.replace("\n", "").isprintable()


def test_changes_are_records_that_survive_pickling():
    comparison = compare(drawn(writing("Total 10")), drawn(writing("Total 12")))
    (change,) = pickle.loads(pickle.dumps(PdfMismatch("differs", comparison))).comparison.changes
    assert (change.kind, change.page, change.old, change.new) == ("text", 1, "10", "12")
    assert 0 <= comparison.score < 1
