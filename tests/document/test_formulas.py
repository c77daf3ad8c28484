"""Which formula is found for an amount, and that none is found by chance."""

from decimal import Decimal

import pytest
from helpers import snapshot_of
from ledgers import run, table_of

from pytest_pdfcmp._document.sheet import Sheet
from pytest_pdfcmp._document.structure import DocumentPage
from pytest_pdfcmp._document.values import Values
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._snapshot.encoding import decode_page
from pytest_pdfcmp._snapshot.snapshot import read_snapshot

ITEMS = [["Rope", "700.11"], ["Twine", "512.37"]]
NET = [*ITEMS, ["Net", "1,212.48"]]


def filler(count):
    return [["Cleats", f"{7 + 13 * at}.{19 + at}"] for at in range(count)]


def formula_of_last(*rows):
    """Its kind, with a question mark where it may fit by chance."""
    (entry,) = read_snapshot(snapshot_of(table_of(rows))).pages
    sheet = Sheet(Values(DocumentPage(PageElements(1, decode_page(entry)), is_new=False).rows))
    last = sheet.values.all[-1]
    return sheet.formulas[last].kind + "?" * (not sheet.is_certain(last)) if last in sheet.formulas else None


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ([*ITEMS, ["Together", "1,212.48"]], "sum"),
        ([["Rope", "10.00"], ["Twine", "20.00"], ["Total", "30.00"]], "sum"),
        (
            [
                *NET,
                ["Discount", "10.00"],
                ["of which cash", "3.33"],
                ["Postage", "4.90"],
                ["Total", "1,207.38"],
            ],
            "sum",
        ),
        ([["Gross", "9,000.00"], *[["Tax", "10.01"]] * 9, ["Net", "8,909.91"]], "sum"),
        ([*NET, *filler(9), ["Levy 10%", "121.25"]], "share"),
        ([*NET, ["Levy", "90.94"]], "share"),
        ([*NET, *filler(2), ["Levy", "90.94"]], "share"),
        (
            [["Rope", "300.11"], ["Twine", "312.37"], ["Net", "612.48"], *filler(2), ["Levy", "45.94"]],
            "share?",
        ),
        ([["Rope", "3", "4.15", "12.45"], ["Twine", "2", "7.01", "14.02"]], "product"),
        ([["Rope", "", "5.11", ""], ["Twine", "", "7.01", ""], ["Total", "", "", "12.12"]], "column sum"),
    ],
)
def test_a_formula_is_found(rows, kind):
    assert formula_of_last(*rows) == kind


@pytest.mark.parametrize(
    "rows",
    [
        [["Rope", "10.00"], ["Twine", "20.00"], ["Cleats", "30.00"]],
        [*NET, ["Levy", "88.51"]],  # 7.3%
        [*NET, *filler(12), ["Levy", "90.94"]],
        [["Rope", "1", "5%", "700.00"], ["Twine", "1", "5%", "35.00"]],
        [["Rope", "2", "3.00", "7.00"], ["Twine", "2", "4.00", "9.50"], ["Cleats", "2", "5.00", "10.00"]],
        [*ITEMS, ["We note that the total of all that you took this year is 1,212.48".rjust(64), ""]],
    ],
)
def test_none_is_found_by_chance(rows):
    assert formula_of_last(*rows) is None


def prices(*amounts):
    return table_of([["Item", "Price"], *([f"Rope {'x' * at}", amount] for at, amount in enumerate(amounts))])


def test_a_small_price_shares_the_factor_that_rounding_leaves_open():
    olds = ["3.33", "870.19", "412.77"]
    news = [f"{Decimal(old) * Decimal('1.035'):.2f}" for old in olds]
    (cause,) = run((prices(*olds), prices(*news)))
    assert cause["text"] == 'value changed by a factor of 1.035 in the column "Price"'


def test_two_prices_that_rose_alike_accuse_no_third():
    causes = run((prices("10.00", "17.00", "41.00"), prices("11.00", "18.00", "41.00")))
    assert [cause["is_exception"] for cause in causes] == [False, False]
