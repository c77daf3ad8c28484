"""Which amounts of a column are sums of those above them."""

from pytest_pdfcmp._document.amounts import Amounts
from pytest_pdfcmp._document.structure import DocumentPage
from pytest_pdfcmp._document.totals import Totals
from pytest_pdfcmp._document.values import Values
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Frame, Joint, Page, Span
from pytest_pdfcmp._model.page_parts import Style

STYLE = Style("Helvetica", 10, (0, 0, 0, 255))


def sums(**rows):
    """Each total's label, with the signs and labels of its terms."""
    spans = []
    for at, (label, amount) in enumerate(rows.items()):
        for text, joint, x in ((label, Joint.ROW, 60), (amount, Joint.CELL, 300)):
            spans.append(Span(text, joint, x, 200 + 16 * at, 40, 35, 0, STYLE))
    page = Page(Frame(595, 842, 0, Box(0, 0, 595, 842)), tuple(spans), (), "")
    amounts = Amounts(Values(DocumentPage(PageElements(1, page), is_new=False).rows))
    (column,) = amounts.columns
    found = {}
    for total, formula in Totals(amounts, column).formulas().items():
        terms = (("+" if sign > 0 else "-") + term.row.keys[0] for sign, term in formula.terms)
        found[total.row.keys[0]] = " ".join(terms)
    return found


def test_a_total_adds_the_amounts_above_it():
    assert sums(Rope="10.00", Twine="20.00", Total="30.00") == {"Total": "+Rope +Twine"}


def test_a_total_that_is_a_cent_off_is_no_sum():
    assert sums(Rope="10.00", Twine="20.00", Total="30.01") == {}


def test_without_a_label_only_an_amount_of_many_digits_is_a_sum():
    assert sums(Rope="10.00", Twine="20.00", Cleats="30.00") == {}
    assert sums(Rope="10.11", Twine="20.37", Cleats="30.48") == {"Cleats": "+Rope +Twine"}


def test_a_subtotal_takes_the_place_of_its_terms():
    assert sums(Rope="10.00", Twine="20.00", Net="30.00", Postage="4.90", Total="34.90") == {
        "Net": "+Rope +Twine",
        "Total": "+Net +Postage",
    }


def test_deductions_are_subtracted_from_the_first_amount():
    assert sums(Salary="900.00", Tax="180.00", Union="12.00", Net="708.00") == {"Net": "+Salary -Tax -Union"}


def test_a_total_may_add_subtract_and_skip():
    assert sums(Goods="500.00", Discount="10.00", Cash="3.33", Postage="4.90", Total="494.90") == {
        "Total": "+Goods -Discount +Postage"
    }
