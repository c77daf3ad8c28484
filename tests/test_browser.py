"""Drives the report's controls in Chromium."""

import pytest
from documents import drawn, text_page
from playwright.sync_api import expect, sync_playwright
from producers import CHROMIUM

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH")


@pytest.fixture
def page(project):
    project.one_test()
    project.write("a.pdf", drawn(*map(text_page, range(4))))
    project.approve()
    project.write("a.pdf", drawn(text_page(0), text_page(1, "1,284.50"), text_page(2), text_page(3, "9.00")))
    project.run()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        trouble = []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request)
        )
        page.goto((project.report / "index.html").as_uri())
        yield page
        assert not trouble


def test_the_keyboard_drives_every_control(page):
    old, new = (page.locator(f".sheets .{side}").first for side in ("old", "new"))
    assert old.bounding_box()["x"] < new.bounding_box()["x"]

    page.keyboard.press("2")
    assert old.bounding_box() == new.bounding_box()
    page.get_by_role("slider").first.press("Home")
    expect(new.locator("svg")).to_have_css("clip-path", "inset(0px 0px 0px 0%)")

    page.keyboard.press("3")
    expect(old).to_have_css("opacity", "0")
    page.keyboard.press("f")
    expect(old).to_have_css("opacity", "1")
    expect(new).to_have_css("opacity", "0")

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
