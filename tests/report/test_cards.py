"""What a cause's card and a failure's section show, read in Chromium."""

import pytest
from documents import drawn, prose, rewritten, text_page, together, writing
from playwright.sync_api import expect
from producers import CHROMIUM

from pytest_pdfcmp._engine.comparing import check_documents
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._report.html import standalone_report
from pytest_pdfcmp._report.wording import worded

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH")


@pytest.fixture
def report_on(browse, tmp_path):
    def report_on(before, after):
        with spooled(before) as old_file, spooled(after) as new_file:
            old, new = Reader(old_file, Options()), Reader(new_file, Options())
            html = standalone_report("PDF differs", worded(check_documents(old, new)), old, new)
        (tmp_path / "index.html").write_bytes(html)
        return browse(tmp_path)

    return report_on


def left_of(element, text):
    """Where some of an element's text starts on the screen."""
    script = """(element, text) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        while (!walker.nextNode().data.includes(text));
        const range = new Range(), start = walker.currentNode.data.indexOf(text);
        range.setStart(walker.currentNode, start);
        range.setEnd(walker.currentNode, start + text.length);
        return range.getBoundingClientRect().left;
    }"""
    return element.evaluate(script, text)


def test_a_card_shows_where_something_was_and_where_it_is(report_on):
    old, new = (drawn(together(text_page(0), writing("Dora Solutions", x=x, y=800))) for x in (72, 330))
    card = report_on(old, new).locator(".cause")
    was, now = (card.locator(f"figure.{side} svg") for side in ("old", "new"))
    assert was.get_attribute("viewBox") == now.get_attribute("viewBox")
    frame, origin, mark = (
        part.bounding_box() for part in (now, now.locator(".origin"), now.locator(".mark-new"))
    )
    assert (
        frame["x"] < origin["x"] < mark["x"] - 100 < mark["x"] + mark["width"] < frame["x"] + frame["width"]
    )


def test_every_card_has_a_picture_however_many_there_are(report_on):
    old, new = (
        drawn(writing(*(f"{prose(n, 4)} {word}{'x' * n} {prose(-n, 2)}" for n in range(60)), step=12, size=5))
        for word in ("old", "new")
    )
    page = report_on(old, new)
    assert page.locator(".cause", has=page.locator("figure")).count() == page.locator(".cause").count() > 40


def test_a_bookmark_is_shown_by_its_page_and_a_fact_by_the_first(report_on):
    def book(title):
        def mark(canvas):
            canvas.bookmarkPage("key")
            canvas.addOutlineEntry(title, "key")

        return drawn(text_page(0), together(text_page(1), mark))

    page = report_on(book("Terms"), rewritten(book("Prices"), lambda pdf: setattr(pdf.Root, "Lang", "de")))
    expect(page.locator(".cause", has_text="Prices").locator("figcaption")).to_contain_text(["page 2"])
    expect(page.locator(".cause", has_text="language").locator("figcaption")).to_contain_text(["page 1"])


@pytest.mark.parametrize(
    "words",
    [("להעביר", "שקלים", "לחשבון"), ("تحويل", "ريال", "حساب")],
)
def test_a_right_to_left_sentence_reads_in_its_own_order(chromium, report_on, words):
    pay, unit, account = words
    printer, pdfs = chromium.new_page(), []
    for amount in (1500, 2500):
        printer.set_content(f"<p dir=rtl>{pay} {amount} {unit} {account} <bdi>77-88</bdi></p>")
        pdfs.append(printer.pdf())
    line = report_on(*pdfs).locator(".cause .what").first
    places = [left_of(line, text) for text in (pay, "1500", "2500", unit, account, "88", "77")]
    assert places == sorted(places, reverse=True)


def test_a_card_pictures_each_place_and_its_title_keeps_a_documents_own_brackets(report_on):
    old, new = (
        drawn(writing(f"Pay {unit} [-now-] please", f"Fees are {unit} only", step=60))
        for unit in ("EUR", "USD")
    )
    page = report_on(old, new)
    title = page.locator(".title")
    expect(title.locator("del, ins")).to_have_text(["EUR", "USD"])
    expect(title).to_contain_text("[-now-]")
    expect(page.locator(".cause .zoom")).to_have_count(2)


def test_no_line_is_drawn_through_or_under_a_character_that_is_made_of_lines(report_on):
    def noted(text):
        return drawn(
            together(writing("Note"), lambda c: c.textAnnotation(f"Sum\n{text}", Rect=(9, 9, 40, 40)))
        )

    card = report_on(noted("二"), noted("一")).locator(".cause")
    for tag in ("del", "ins"):
        expect(card.locator(tag)).to_have_css("text-decoration-line", "none")
    expect(card.locator("del")).to_have_css("border-top-style", "dashed")
    expect(card.locator("ins")).to_have_css("border-top-style", "solid")


@pytest.mark.parametrize("view", "123")
def test_a_narrow_receipt_is_not_stretched(report_on, view):
    page = report_on(*(drawn(writing(f"Tea {price}", x=9), size=(164, 800)) for price in ("2.50", "2.80")))
    page.keyboard.press(view)
    sheet = page.locator(".new .frame svg")
    assert sheet.bounding_box()["width"] < 2 * 164
    page.locator(".enlarge").click()
    assert 2 * 164 < sheet.bounding_box()["width"] < 4 * 164


def test_switching_the_view_keeps_the_place(report_on):
    page = report_on(*(drawn(*(text_page(n, total) for n in range(6))) for total in ("1.00", "2.00")))
    sheets = page.locator(".sheets").nth(4)
    sheets.evaluate("sheets => sheets.scrollIntoView({block: 'center'})")
    for switch in (
        lambda: page.keyboard.press("2"),
        lambda: page.get_by_label("Side by side").press("Space"),
    ):
        switch()
        box = sheets.bounding_box()
        assert box["y"] + box["height"] / 2 == pytest.approx(page.viewport_size["height"] / 2, abs=30)
