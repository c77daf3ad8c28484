"""A rule that many tests keep, and its exceptions, in everything that shows a run's causes."""

import json
import sys

import pytest
from documents import WORDS, drawn, together, writing
from playwright.sync_api import expect
from producers import needs_chromium

from pytest_pdfcmp.cli import main

GERMAN = str.maketrans(",.", ".,")


def table(rows):
    def draw(canvas):
        canvas.setFont("Helvetica", 10)
        for line, (label, *cells) in enumerate(rows):
            canvas.drawString(72, 780 - 16 * line, label)
            for x, cell in zip((420, 520)[-len(cells) :], cells, strict=True):
                canvas.drawRightString(x, 780 - 16 * line, cell)

    return draw


def amounts_of(number):
    return [1000.25 + 137.11 * number + 13.37 * row**2 for row in range(20)]


def invoice(number, marks=None, error=0):
    amounts = amounts_of(number)
    rows = [*zip(WORDS, amounts, strict=False), ("Total", sum(amounts) + error)]
    written = [(label, f"{amount:,.2f}".translate(marks or {})) for label, amount in rows]
    return drawn(table([("Item", "Amount"), *written]))


def change_all(project, before, after):
    project.tests(f"""
        @pytest.mark.parametrize("number", range({len(before)}))
        def test_pdf(assert_pdf_matches, number):
            assert_pdf_matches(f"{{number}}.pdf")
    """)
    for pdfs in (before, after):
        for number, pdf in enumerate(pdfs):
            project.write(f"{number}.pdf", pdf)
        if pdfs is before:
            project.approve()


@pytest.fixture
def reformatted(project):
    """Test 2 has a wrong total too."""
    after = [invoice(number, GERMAN, error=100 * (number == 2)) for number in range(4)]
    change_all(project, [invoice(number) for number in range(4)], after)
    return project


def review_output(monkeypatch, capsys):
    capsys.readouterr()
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: "s")
    assert main(["review"]) == 0
    return capsys.readouterr().out


def test_an_exception_stands_first_and_is_called_one(reformatted, monkeypatch, capsys):
    summary = reformatted.write("summary.md", "")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    terminal = reformatted.run().stdout.str().partition("by cause")[2]
    for text in (terminal, summary.read_text(encoding="utf-8"), review_output(monkeypatch, capsys)):
        assert text.count("EXCEPTION") == 1
        assert text.index("EXCEPTION") < text.index("Total") < text.index("numbers are written")


@pytest.mark.fresh_processes
def test_xdist_gives_the_same_groups_in_the_same_order(reformatted, monkeypatch):
    # Causes that are equally rare have only their order to tell them apart.
    for number in (0, 3):
        reformatted.write(f"{number}.pdf", invoice(number, GERMAN, error=7 + number))
    runs = []
    for seed, flags in (("1", []), ("2", ["-n2"])):
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        output = reformatted.run(*flags).stdout.str()
        report = json.loads((reformatted.report / "report.json").read_text())
        own = [(failure["id"], failure["causes"]) for failure in report["failures"]]
        runs.append((report["causes"], own, output.partition("by cause")[2].partition("To accept")[0]))
        reformatted.report.rename(reformatted.path / f"report-{seed}")
    assert [len(cause["failures"]) for cause in runs[0][0]] == [1, 1, 1, 4]
    assert runs[0] == runs[1]


@needs_chromium
def test_the_page_shows_a_rule_by_one_sound_test_and_does_not_bury_its_exception(reformatted, browse):
    reformatted.run()
    page = browse(reformatted.report)
    exception, rule = page.locator(".cause").all()
    expect(exception.locator(".flag")).to_be_visible()
    expect(rule.locator(".flag")).to_have_count(0)
    expect(rule.locator(".title")).to_contain_text("numbers are written 1.234,50 in place of 1,234.50")
    named = int(rule.locator(".heading a").inner_text()[-2])
    assert named != 2
    expect(rule.locator(".what ins").first).to_have_text(f"{amounts_of(named)[0]:,.2f}".translate(GERMAN))

    section = page.locator(".failure").first
    expect(section.locator(".changes li:visible")).to_have_count(1)
    expect(section.locator(".changes li:visible")).to_contain_text("Total")
    expect(section.locator(".fold summary")).to_contain_text("20 changes: numbers are written")

    rule.locator(".heading a").click()
    expect(page.locator(".failure", has_text=f"test_pdf[{named}]").locator(".page h3")).to_be_in_viewport()


@needs_chromium
def test_each_tests_values_of_a_new_column_can_be_read_before_one_tick_approves_them(
    project,
    browse,
    monkeypatch,
    capsys,
):
    def listing(towns=None):
        rows = [["Item", "Amount"], *([word, f"{n}.50"] for n, word in enumerate(WORDS[:4], 1))]
        for row, town in zip(rows, ["Depot", *towns] if towns else [], strict=False):
            row.insert(1, town)
        return drawn(table(rows))

    towns = [["Leeds", "York", "Hull", "Bath"], ["Derby", "Ely", "Wells", "Ripon"]]
    change_all(project, [listing()] * 2, list(map(listing, towns)))
    project.run()
    card = browse(project.report).locator(".cause")
    card.locator(".values summary").click()
    reviewed = review_output(monkeypatch, capsys)
    for values in map(" / ".join, towns):
        expect(card.locator(".values").get_by_text(values)).to_be_visible()
        assert values in reviewed


@needs_chromium
@pytest.mark.parametrize("keeps_pdf", ["true", "false"])
def test_a_total_that_did_not_follow_is_shown_on_its_unchanged_page(project, browse, keeps_pdf):
    def statement(first):
        amounts = [first, 220.40, 310.15, 95.05, 48.30, 77.10]
        rows = [(label, f"{amount:,.2f}") for label, amount in zip(WORDS[::4], amounts, strict=False)]
        heading = ("Item", "Amount")
        last = together(table([heading, *rows[3:], ("Total", "871.50")]), writing("Thank you", y=500))
        return drawn(table([heading, *rows[:3]]), last)

    project.write("pytest.ini", f"[pytest]\npdfcmp_keep_pdf = {keeps_pdf}\n")
    change_all(project, [statement(120.50)], [statement(145.50)])
    project.run()
    assert project.failures()[0]["pages"][1]["status"] == "same"
    page = browse(project.report)
    card = page.locator(".cause.exception")
    expect(card.locator("figure.new")).to_contain_text("page 2")
    card.locator(".heading a").click()
    unchanged = page.locator(".page", has_text="should have changed")
    expect(unchanged.locator(".exception")).to_contain_text("871.50")
    expect(unchanged.locator(".sheets .new .mark-exception")).to_be_visible()
