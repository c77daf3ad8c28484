"""Rows find their partners though they were renumbered, reformatted, moved or cut off by a page break."""

from documents import drawn, flowed, in_columns, prose, together
from reportlab.lib.pagesizes import A4

from pytest_pdfcmp import compare

GOODS = ["Rope", "Anchor chain", "Deck paint", "Fenders", "Flares"]


def edits(old, new):
    changes = compare(old, new).changes
    return [(c.old, c.new) for c in changes if c.kind == "text" and c.diff and not c.follows]


def test_a_new_row_keeps_the_number_that_it_took_from_the_next():
    def invoice(goods):
        return drawn(in_columns(*((number, name, "5.00") for number, name in enumerate(goods, 1))))

    found = edits(invoice(GOODS), invoice([*GOODS[:4], "Handling", GOODS[4]]))
    assert found[0] == ("", "5 | Handling | 5.00")


def test_an_edit_within_moved_text_is_only_that_edit():
    first = ["Mooring", prose(1, 20), "Moorings cost 40 a night", prose(2, 20), "Boats pay 7 a metre"]
    second = [prose(seed, 30) for seed in range(3, 10)]
    edited = [text.replace("40", "45").replace("7", "8") for text in first]
    assert edits(flowed(first + second), flowed(second + edited)) == [("40", "45"), ("7", "8")]


def test_a_last_row_alone_at_the_top_of_a_new_page_is_no_header():
    def closing(y):
        return in_columns(["Thank you for your order"], y=y)

    rows = [(name, "of birch", f"{index}.00") for index, name in enumerate(GOODS)]
    old = drawn(together(in_columns(*rows, y=200), closing(100)))
    new = drawn(
        in_columns(("Oars", "of ash", "9.00"), *rows[:-1], y=200),
        together(in_columns(rows[-1], y=A4[1] - 50), closing(A4[1] - 86)),
    )
    assert edits(old, new) == [("", "Oars | of ash | 9.00")]
