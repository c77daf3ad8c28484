"""A new page, or a table that runs on to one, is told with all that it predicts."""

from helpers import body
from ledgers import (
    GOODS,
    PAGE_BREAK,
    by_typst,
)
from producers import needs_chromium, printed, typeset

from pytest_pdfcmp import compare


def test_an_inserted_page_that_is_blank_says_so():
    assert body(by_typst("One"), by_typst("One", PAGE_BREAK, ""))[-2:] == ["page 2 inserted", "    blank"]


@needs_chromium
def test_columns_follow_the_widest_cell_of_their_table_from_another_page():
    def table(day):
        rows = (
            f"<tr><td>{day(1 + at // 7)}</td><td>{GOODS[at % 9]}</td><td>{at}</td></tr>" for at in range(90)
        )
        heading = "<thead><tr><td>Date</td><td>Item</td><td>Box</td></tr></thead>"
        return f'<table style="width: 100%">{heading}{"".join(rows)}</table>'

    old, new = printed(table(lambda day: f"{day} Mar 2027"), table(lambda day: f"{day:02}.03.2027"))
    assert {change.kind for change in compare(old, new).changes if not change.follows} == {"text"}


def test_a_heading_that_a_new_last_row_brings_to_the_next_page_is_no_new_text():
    def statement(*extra):
        rows = [f"[Rope {at}], [{at}.50]" for at in range(1, 11)]
        table = f"#table(columns: 2, rows: 18pt, table.header([Item], [Price]), {', '.join([*rows, *extra])})"
        return typeset(f"#set page(height: 260pt, margin: 30pt)\n{table}\n\nThank you for your order.")

    changes = compare(statement(), statement("[Fee], [9.00]")).changes
    assert [change.new for change in changes if change.kind == "text"] == ["Fee | 9.00"]
