"""`only_regions`, and the ways in which `pages` counts from the end."""

import re
from functools import cache

import pytest
from business import code_image, logo_image
from documents import drawn, rewritten, showing, together, writing
from helpers import approved, check, check_redacted, rows, snapshot_of
from hypothesis import given
from hypothesis import strategies as st
from leaks import places_in
from producers import laid_out, printed, signed, skip_without, typeset

from pytest_pdfcmp import OptionError, Region, compare, read_pdf
from pytest_pdfcmp._engine.comparing import check_signatures
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.geometry import Box, maximal_empty_boxes, uncovered_parts
from pytest_pdfcmp._model.options import Options, recorded_options
from pytest_pdfcmp._snapshot.snapshot import read_snapshot, write_snapshot

WINDOW = Region.mm(20, 45, 85, 45, page=1)
TOP = Region(60, 60, 240, 60)
ADDRESS = ("Erika Muster", "Hafenweg 12", "20457 Hamburg")


def verdicts(old, new, **options):
    """With the approved PDF, and without."""
    return [compare(old, new, **options).matches, check(snapshot_of(old, **options), new, **options).matches]


def typst_letter(address=ADDRESS, top=65, colour="#000000", title="Offer", lines=3):
    body = "\n\n".join(f"{title} line {number}" for number in range(lines))
    return typeset(f"""#set document(title: "{title}")
        #place(dy: {top - 25}mm, text(rgb("{colour}"))[{"#linebreak()".join(address)}])
        #place(dx: 100mm, dy: 30mm, rect(width: {20 + lines}mm, fill: aqua)[{title}])
        #v(80mm)
        = {title}
        #link("https://example.org/{title}")[{title}]

        {body}""")


def html_letter(address=ADDRESS, top=65, colour="#000000", title="Offer", lines=3):
    body = "".join(f"<p>{title} line {number}" for number in range(lines))
    return f"""<title>{title}</title><style>@page {{ size: A4; margin: 25mm }} body {{ margin: 0 }}</style>
        <div style="position: absolute; top: {top - 25}mm; color: {colour}">{"<br>".join(address)}</div>
        <div style="position: absolute; top: 30mm; left: 100mm; width: {20 + lines // 9}mm; background: aqua">
        {title}</div><h1 style="margin: 0; padding-top: 80mm">{title}</h1>
        <a href="https://example.org/{title}">{title}</a>{body}"""


EDITS = {
    "none": {},
    "outside": {"title": "Reminder", "lines": 60},
    "digit": {"address": (ADDRESS[0], "Hafenweg 13", ADDRESS[2])},
    "lost line": {"address": ADDRESS[1:]},
    "moved": {"top": 67},
    "moved out": {"top": 95},
    "colour": {"colour": "#aa0000"},
}


@cache
def letters(producer):
    skip_without(producer)
    if producer == "Typst":
        return {name: typst_letter(**edit) for name, edit in EDITS.items()}
    pages = [html_letter(**edit) for edit in EDITS.values()]
    return dict(zip(EDITS, printed(*pages) if producer == "Chromium" else map(laid_out, pages), strict=True))


@pytest.mark.parametrize("edit", list(EDITS)[1:])
@pytest.mark.parametrize("producer", ["Typst", "Chromium", "WeasyPrint"])
def test_only_a_change_in_the_region_fails(producer, edit):
    old, new = letters(producer)["none"], letters(producer)[edit]
    assert verdicts(old, new, only_regions=WINDOW) == [edit == "outside"] * 2


def filled(*box, colour="#3366aa"):
    return lambda canvas: (canvas.setFillColor(colour), canvas.rect(*box, stroke=0, fill=1))


def framed(*box):
    return lambda canvas: canvas.rect(*box)


def linked(address, *box):
    return lambda canvas: canvas.linkURL(f"https://example.org/{address}", box)


@pytest.mark.parametrize(
    ("old", "new", "matches"),
    [
        (filled(20, 20, 550, 300), filled(10, 10, 570, 500, colour="#aa3333"), True),
        (filled(320, -50, 400, 950), filled(330, -50, 400, 990), True),
        (showing(logo_image(), (350, 700, 80, 80)), showing(logo_image("#223399"), (340, 600, 90, 90)), True),
        (showing(code_image("1"), (72, 400, 90, 90)), showing(code_image("2"), (72, 400, 90, 90)), True),
        (linked("a", 72, 400, 200, 420), linked("b", 72, 400, 200, 420), True),
        (writing("Sound", y=400), writing("Runs off the page", x=560, y=400), True),
        (writing("Sound", y=400), writing("Tofu \N{CJK UNIFIED IDEOGRAPH-4E00}", y=400), True),
        (filled(250, 300, 20, 470), filled(250, 200, 20, 570), True),
        (framed(65, 300, 400, 478), framed(65, 200, 450, 578), True),
        (filled(250, 300, 20, 470), filled(250, 300, 20, 460), False),
        (filled(250, 300, 20, 470), filled(250, 300, 20, 470, colour="#aa3333"), False),
        (framed(65, 300, 400, 478), framed(69, 300, 400, 478), False),
        (filled(0, 0, 1, 1), filled(250, 740, 6, 6), False),
        (
            showing(logo_image(), (250, 700, 80, 80)),
            showing(logo_image("#223399"), (250, 700, 80, 80)),
            False,
        ),
        (linked("a", 72, 750, 400, 770), linked("b", 72, 750, 400, 770), False),
    ],
)
def test_drawings_and_items_count_where_they_reach_into_a_region(old, new, matches):
    pdfs = (drawn(together(writing("Total 10.00"), layer)) for layer in (old, new))
    assert verdicts(*pdfs, only_regions=TOP) == [matches] * 2


@pytest.mark.parametrize("producer", ["Typst", "WeasyPrint"])
def test_a_ruled_table_may_grow_below_the_region(producer):
    skip_without(producer)

    def table(row_count, first="1.00"):
        rows = [("Fare", first), *((f"Parcel {number}", "2.00") for number in range(row_count))]
        if producer == "Typst":
            cells = ", ".join(f"[{item}], [{amount}]" for item, amount in rows)
            return typeset(f"#block(fill: aqua, table(columns: (3cm, 3cm), {cells}))")
        body = "".join(
            f"<tr><td style='width: 3cm'>{item}<td style='width: 3cm'>{amount}" for item, amount in rows
        )
        return laid_out(f"<table border=1 style='border-collapse: collapse; background: aqua'>{body}</table>")

    region = Region(40, 40, 300, 100)
    assert verdicts(table(8), table(14), only_regions=region) == [True, True]
    assert verdicts(table(8), table(14, "7.00"), only_regions=region) == [False, False]


def test_what_belongs_to_no_place_is_not_compared():
    old = drawn(writing("Total"))

    def edit(pdf):
        pdf.attachments["note.txt"] = b"note"
        pdf.docinfo["/Title"] = "Other"
        pdf.Root.Lang = "de"

    checks = ["text", "attachments", "metadata", "document"]
    assert verdicts(old, rewritten(old, edit), only_regions=TOP, checks=checks) == [True, True]
    assert Options().updated({"only_regions": TOP}).updated({"only_regions": []}) == Options()


def test_a_region_without_a_page_is_on_every_page():
    one, two = drawn(writing("Total")), drawn(writing("Total"), writing("Total"))
    assert verdicts(one, two, only_regions=TOP) == [False, False]
    assert compare(two, drawn(writing("Total"), writing("Sum")), only_regions=TOP).changed_pages == [2]


def test_several_regions_combine_with_an_ignored_one():
    def page(first="a", second="b", third="c", between="d"):
        return drawn(together(writing(first, second), writing(between, y=600), writing(third, y=400)))

    options = {"only_regions": [TOP, Region(60, 420, 99, 40)], "ignore_regions": Region(0, 88, 200, 20)}
    assert verdicts(page(), page(second="x", between="x"), **options) == [True, True]
    assert verdicts(page(), page(first="x"), **options) == [False, False]
    assert verdicts(page(), page(third="x"), **options) == [False, False]


def test_a_region_is_measured_on_the_page_as_displayed():
    old, new = (
        rewritten(drawn(writing(stamp)), lambda pdf: pdf.pages[0].rotate(90, relative=True))
        for stamp in ("17", "2041")
    )
    assert verdicts(old, new, only_regions=Region(750, 60, 30, 80)) == [False, False]
    assert verdicts(old, new, only_regions=TOP) == [True, True]


def test_forbid_looks_only_into_the_regions():
    pdf = drawn(together(writing("Total"), writing("Remittance", x=545, y=400)))
    assert compare(pdf, pdf, only_regions=TOP, forbid="all").matches
    assert not compare(pdf, pdf, only_regions=Region(500, 420, 150, 40), forbid="all").matches


class TestMasks:
    SECRET, OTHER = "tok_9f8e7d6c5b4a", "tok_1a2b3c4d5e6f"

    def letter(self, token, body="Dear customer"):
        first = together(
            writing("Total"), writing(f"{body} {token}", y=400), writing("Clerk Ida Berg", y=200)
        )
        return drawn(first, writing(token))

    def test_only_regions_alone_cuts_nothing_out(self):
        approval = approved(self.letter(self.SECRET), only_regions=TOP)
        assert (approval.keeps_pdf, approval.redacted_pdf) == (True, None)
        assert b"Dear" not in approval.snapshot

    def test_masks_cut_outside_the_regions_too_and_the_rest_stays_to_be_compared(self):
        masks = {"ignore_text": r"tok_\w+", "ignore_regions": Region(60, 620, 200, 40)}
        top = Region(60, 60, 240, 60, page=1)
        approval = approved(signed(self.letter(self.SECRET)), only_regions=top, **masks)
        assert not places_in(approval, self.SECRET)
        assert not places_in(approval, "Ida Berg")
        assert "Dear customer" in read_pdf(approval.redacted_pdf).text
        assert check_redacted(approval, self.letter(self.OTHER, "Hello"), only_regions=top, **masks).matches
        assert check_redacted(approval, signed(self.letter(self.OTHER)), **masks).matches
        assert not check_redacted(approval, self.letter(self.OTHER), **masks).matches

    def test_a_value_that_the_edge_cuts_is_still_masked(self):
        options = {"ignore_text": r"tok_\w+", "only_regions": Region(100, 60, 200, 60)}
        old, new = (drawn(writing(f"{token} paid")) for token in (self.SECRET, self.OTHER))
        assert rows(old, **options) == ["<ignored> paid"]
        assert verdicts(old, new, **options) == [True, True]
        assert check_redacted(approved(old, **options), new, **options).matches


boxes = st.builds(
    lambda x, y, width, height: Box(x, y, x + width, y + height),
    *[st.integers(0, 12)] * 2,
    *[st.integers(1, 7)] * 2,
)


@given(st.lists(boxes, max_size=5), boxes)
def test_a_box_that_avoids_all_regions_lies_in_one_empty_box(regions, box):
    whole = Box(0, 0, 20, 20)
    is_outside = not any(map(box.overlaps, regions))
    assert any(empty.encloses(box) for empty in maximal_empty_boxes(whole, regions)) == is_outside
    assert (sum(part.within(box).area for part in uncovered_parts(whole, regions)) == box.area) == is_outside


def test_the_regions_can_change_without_an_approval_and_the_report_hatches_the_rest(project):
    def letter(total, body):
        return drawn(together(writing(f"Total {total}"), writing(body, y=400)), writing(body))

    project.write("pytest.ini", "[pytest]\npdfcmp_only_regions =\n    60,60,240,60,1  # the total\n")
    project.write("a.pdf", letter("10.00", "Dear customer"))
    project.one_test()
    project.approve()
    assert "pages 1 of 2\n" in project.snapshot.read_text()
    assert 'option only_regions ["60,60,240,60,1"]' in project.snapshot.read_text()
    project.write("a.pdf", letter("12.00", "Dear customer"))
    project.run().assert_outcomes(failed=1)
    assert len(set(re.findall(r'<rect class="mask"[^>]*>', project.html()))) == 4
    project.write("pytest.ini", "[pytest]\npdfcmp_only_regions = 60,420,200,40\n")
    project.run().assert_outcomes(passed=1)
    project.write("a.pdf", letter("10.00", "Dear client"))
    project.run().assert_outcomes(failed=1)


def test_without_a_kept_pdf_other_regions_are_named():
    pdf = drawn(writing("Total"))
    changes = check(snapshot_of(pdf, only_regions=TOP), pdf, only_regions=WINDOW).changes
    assert (changes[0].kind, changes[0].name) == ("options", "only_regions")


def test_diff_compares_only_the_recorded_regions(repository):
    repository.write("pytest.ini", "[pytest]\npdfcmp_only_regions = 60,60,240,60,-1\npdfcmp_pages = 2-\n")
    repository.one_test()
    repository.write("a.pdf", statement(2, "Total 10.00"))
    repository.approve()
    repository.commit()
    repository.write("a.pdf", statement(3, "Total 12.00", "Other small print"))
    repository.approve()
    done = repository.pdfcmp("diff")
    assert (done.returncode, "12.00" in done.stdout, "small" in done.stdout) == (1, True, False)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--only-region 60,420,200,40,-1", 0),
        ("--only-region 60,60,240,60,-1", 1),
        ("--pages -1 --ignore-region 60,60,240,60,-1", 0),
        ("--pages=-2,-1", 1),
        ("--only-region 1,2", 2),
    ],
)
def test_the_command_line_takes_them(project, flags, status):
    project.write("a.pdf", statement(2, "Total 10.00"))
    project.write("b.pdf", statement(3, "Total 12.00"))
    assert project.pdfcmp("compare", "a.pdf", "b.pdf", *flags.split()).returncode == status


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"only_regions": [(1, 2, 3, 4)]}, "only_regions takes Region"),
        ({"only_regions": Region(0, 0, 5, 5, page=-3)}, "only_regions names page -3"),
        ({"only_regions": WINDOW, "pages": 2}, "nothing would be compared"),
        ({"only_regions": WINDOW, "checks": "bookmarks"}, "nothing would be compared"),
        ({"only_regions": Region(900, 0, 50, 50)}, "lies off the page"),
        ({"only_regions": WINDOW, "ignore_regions": WINDOW}, "within ignore_regions"),
        ({"pages": -3}, "names page -3"),
        ({"pages": "3-"}, "names page 3"),
        ({"pages": "0-"}, "from 1"),
        ({"pages": "2-1"}, "such as"),
        ({"pages": "-"}, "such as"),
        ({"pages": ""}, "empty"),
    ],
)
def test_a_bad_choice_is_a_clear_error(options, cause):
    with pytest.raises(OptionError, match=cause):
        compare(statement(2), statement(2), **options)


def statement(page_count, total="Total 10.00", small_print="Small print"):
    sheets = [writing(f"Entries of sheet {number}") for number in range(1, page_count)]
    return drawn(*sheets, together(writing(total), writing(small_print, y=400)))


@pytest.mark.parametrize(
    ("pages", "kept", "recorded"),
    [
        (-1, [5], ["-1"]),
        ("2-", [2, 3, 4, 5], ["2-"]),
        ([-1, 1], [1, 5], ["1", "-1"]),
        ("-2-, 1-2", [1, 2, 4, 5], ["1", "2", "-2-"]),
        ([5, "-1", -4], [2, 5], ["5", "-4", "-1"]),
        ([10, 3, 2], [2, 3], ["2", "3", "10"]),
    ],
)
def test_pages_count_from_either_end(pages, kept, recorded):
    options = Options().updated({"pages": pages})
    assert (options.kept_pages(5), options.recorded()) == (kept, {"pages": recorded})
    assert recorded_options(options.recorded(), None) == options


@pytest.mark.parametrize("pages", [-1, [1, -1]])
def test_the_last_page_is_compared_with_the_last_when_the_document_has_grown(pages):
    old, grown = statement(2), statement(4)
    for comparison in (
        compare(old, grown, pages=pages),
        check(snapshot_of(old, pages=pages), grown, pages=pages),
    ):
        assert (comparison.matches, comparison.page_count) == (True, 4)
        assert (comparison.pages[-1].old_page, comparison.pages[-1].page) == (2, 4)
    assert compare(old, statement(4, "Total 12.00"), pages=pages).changed_pages == [4]
    assert verdicts(old, statement(4, "Total 12.00"), pages=pages) == [False, False]


@pytest.mark.parametrize("keeps_pdf", ["true", "false"])
def test_a_region_on_the_last_page_is_not_on_the_last_that_is_kept(project, keeps_pdf):
    def pdf(colour):
        return drawn(
            together(writing("Cover", y=400), filled(80, 740, 30, 30, colour=colour)), writing(colour)
        )

    settings = f"pdfcmp_pages = 1\npdfcmp_ignore_regions = 60,60,240,60,-1\npdfcmp_keep_pdf = {keeps_pdf}"
    project.write("pytest.ini", f"[pytest]\n{settings}\n")
    project.one_test()
    project.write("a.pdf", pdf("#3366aa"))
    project.approve()
    project.write("a.pdf", pdf("#aa3333"))
    project.run().assert_outcomes(failed=1)
    assert 'class="mask"' not in project.html()
    assert project.failures()[0]["page_count"] == 2


def test_a_snapshot_that_recorded_no_page_count_reads_as_before():
    options = {"pages": [1, 2], "ignore_regions": Region(60, 60, 240, 60, page=-1)}
    stored = snapshot_of(statement(3), **options)
    earlier = stored.replace(b"pages 2 of 3\n", b"pages 2\n")
    assert (read_snapshot(stored).page_count, read_snapshot(earlier).page_count) == (3, None)
    assert check(earlier, statement(3, "Total 12.00"), **options).matches


def test_a_page_that_becomes_the_last_is_stored_without_its_ignored_words():
    options = {"ignore_regions": Region(60, 60, 240, 60, page=-1)}
    stored = read_snapshot(snapshot_of(drawn(writing("Ida Berg"), writing("End")), **options))
    with spooled(drawn(writing("Ida Berg"))) as source:
        reader = Reader(source, Options().updated(options))
        check_signatures(stored, reader)
        assert b"Ida Berg" not in write_snapshot(reader.snapshot())
