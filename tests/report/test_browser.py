"""Drives the report's controls in Chromium."""

import re
import shlex

import pytest
from documents import drawn, prose, text_page, writing
from playwright.sync_api import expect
from producers import CHROMIUM
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from shell_words import WINDOWS_WORDS

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH")


@pytest.fixture
def page(project, browse):
    project.one_test()
    project.write("a.pdf", drawn(*map(text_page, range(4))))
    project.approve()
    project.write("a.pdf", drawn(text_page(0), text_page(1, "1,284.50"), text_page(2), text_page(3, "9.00")))
    project.run()
    return browse(project.report)


def test_the_keyboard_drives_every_control(page):
    old, new = (page.locator(f".sheets .{side}").first for side in ("old", "new"))
    assert old.bounding_box()["x"] < new.bounding_box()["x"]

    page.keyboard.press("2")
    assert old.bounding_box() == new.bounding_box()
    page.get_by_role("slider").first.press("Home")
    expect(new.locator(".frame")).to_have_css("clip-path", "inset(0px 0px 0px 0%)")

    page.keyboard.press("3")
    expect(old).to_have_css("opacity", "0")
    page.keyboard.press("f")
    expect(old).to_have_css("opacity", "1")
    expect(new).to_have_css("opacity", "0")
    expect(page.locator(".flip").first).to_have_text("Show actual")

    expect(new.locator(".mark-new")).to_be_visible()
    page.keyboard.press("o")
    expect(new.locator(".mark-new")).to_be_hidden()

    page.keyboard.press("n")
    page.keyboard.press("n")
    expect(page.locator(":focus")).to_contain_text("Page 4")
    page.keyboard.press("p")
    expect(page.locator(":focus")).to_contain_text("Page 2")
    page.get_by_role("link", name="Page 4: changed").press("Enter")
    expect(page.locator(":focus")).to_contain_text("Page 4")


def test_it_fits_a_narrow_window_and_follows_the_dark_theme(page):
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate(background) != light
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_n_goes_on_from_where_the_reader_scrolled_and_back_stays_in_the_report(page):
    page.get_by_role("link", name="Page 4: changed").click()
    page.go_back()
    assert page.url.endswith("index.html")
    page.locator(".page .sheets").first.evaluate("sheets => sheets.scrollIntoView()")
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("n")
    expect(page.locator(":focus")).to_contain_text("Page 4")


def test_ticking_causes_builds_a_command_that_works_in_a_moved_folder(project, browse):
    project.change_footers(4, odd=2)
    page = browse(project.report.rename(project.path / "my downloads"))
    page.locator(".choose-cause").last.check()
    expect(page.locator("#chosen")).to_have_text("Accept 3 of 4:")
    page.get_by_label("Accept test_pdf.py::test_pdf[00]").uncheck()
    page.locator(".command .copy").click()
    expect(page.locator(".command .copy")).to_have_text(re.compile("Copied|Selected"))
    expect(page.locator(".command .copy")).to_have_text("Copy")
    _, *arguments = shlex.split(page.locator("#command").inner_text())
    assert project.pdfcmp(*arguments).returncode == 0
    project.run()
    assert sorted(failure["test"][-4:] for failure in project.failures()) == ["[00]", "[02]"]


def test_page_217_of_300_can_be_reached_and_enlarged_until_small_print_reads(project, browse):
    project.one_test()
    project.write("a.pdf", drawn(*(writing(f"Sheet {n}", prose(n, 9), size=8) for n in range(1, 301))))
    project.run()
    page = browse(project.report)
    page.get_by_role("link", name="Page 217: new").click()
    card = page.locator(".page", has=page.get_by_role("heading", name="Page 217", exact=True))
    sheet = card.locator(".frame svg")
    expect(sheet).to_be_in_viewport()
    expect(page.get_by_role("link", name="Page 217: new")).to_be_in_viewport()
    expect(page.locator(f'image[id="{sheet.get_attribute("data-picture")}"]')).to_have_attribute(
        "href", re.compile(".")
    )
    expect(card.locator(".text")).to_contain_text("Sheet 217")
    while card.locator(".enlarge").inner_text() != "Fit":
        card.locator(".enlarge").click()
    assert 8 * sheet.bounding_box()["width"] / 595 >= 16
    expect(card.get_by_text("is missing")).to_have_count(0)


def test_a_picture_whose_file_is_missing_says_so(project, browse):
    project.write("conftest.py", "from pytest_pdfcmp._report import html\nhtml.MAX_EMBEDDED_BYTES = 0")
    project.one_test()
    project.run()
    (picture,) = project.report.glob("pdfcmp-files/*.png")
    picture.unlink()
    page = browse(project.report, missing=picture.as_uri())
    for part in (".cause", ".sheets"):
        expect(page.locator(part)).to_contain_text(f"pdfcmp-files/{picture.name} is missing")


def test_the_command_is_one_key_away_and_short_for_any_choice(project, browse):
    project.change_footers(12, odd=None)
    page = browse(project.report)
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Go to the accept command")
    for number in range(0, 12, 2):
        page.get_by_label(f"Accept test_pdf.py::test_pdf[{number:02}]").check()
    page.keyboard.press("a")
    expect(page.locator(".command .copy")).to_be_focused()
    _, *arguments = shlex.split(page.locator("#command").inner_text())
    assert len(" ".join(arguments[2:])) < 40
    assert project.pdfcmp(*arguments[:-1], arguments[-1][:-1]).returncode == 2
    written = re.findall(r"wrote .*(\d\d)", project.pdfcmp(*arguments).stdout)
    assert sorted(written) == ["00", "02", "04", "06", "08", "10"]
    project.run()
    assert "reload the report" in project.pdfcmp(*arguments).stderr


def test_text_in_a_cjk_font_that_is_not_embedded_is_shown(project, browse):
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    project.one_test()
    project.write("a.pdf", drawn(writing("請求書", font="HeiseiMin-W3")))
    project.run()
    expect(browse(project.report).locator(".frame svg text")).to_have_text([*"請求書"])


def test_the_page_quotes_for_windows_as_the_terminal_does(project, browse):
    project.one_test()
    project.run()
    quoted = browse(project.report).evaluate("words => words.map(quotedForWindows)", list(WINDOWS_WORDS))
    assert quoted == list(WINDOWS_WORDS.values())
