"""How numbers and dates are read, and that no edit to them is lost or breaks the rules."""

import random
from datetime import date
from decimal import Decimal

import pytest
from ledgers import run, table_of

from pytest_pdfcmp import compare
from pytest_pdfcmp._document.dates import dates_in
from pytest_pdfcmp._document.numbers import numbers_in, write_number


@pytest.mark.parametrize(
    ("text", "number", "unit"),
    [
        ("1,234.50", "1234.5", ""),
        ("1.234,50 €", "1234.5", "€"),
        ("1 234,50", "1234.5", ""),
        ("CHF 1'234.50", "1234.5", "CHF"),
        ("12,34,567.00", "1234567", ""),
        ("-$5.00", "-5", "$"),
        ("(12.00)", "-12", ""),
        ("12,00-", "-12", ""),
        ("1,234", "1234", ""),
        ("7.5%", "7.5", "%"),
    ],
)
def test_a_number_is_read_and_can_be_written_again(text, number, unit):
    (found,) = numbers_in(text, "")
    assert (found.meaning, found.unit) == (Decimal(number), unit)
    assert write_number(found.meaning, found.form).replace("¤", unit) == text


@pytest.mark.parametrize("text", ["4.1.2", "007", "INV-2041", "T4410", "1,23,4", "4111111111111111", "3/4"])
def test_a_reference_is_no_number(text):
    assert list(numbers_in(text, ".")) == []


def test_the_documents_other_numbers_tell_what_three_digits_after_a_comma_are():
    assert [next(numbers_in("1,250", mark)).meaning for mark in ".,"] == [1250, Decimal("1.25")]


@pytest.mark.parametrize(
    "text",
    [
        "4 May 2027",
        "May 4th, 2027",
        "4. Mai 2027",
        "4 de mayo de 2027",
        "2027-05-04",
        "04.05.27",
        "4/5/27",
        "04-May-27",
        "2027年5月4日",
    ],
)
def test_a_date_is_read(text):
    assert next(dates_in(text, "dmy", "en")).meaning == date(2027, 5, 4)


def test_the_documents_other_dates_tell_the_day_from_the_month():
    assert next(dates_in("04/05/2027", "mdy", "en")).meaning == date(2027, 4, 5)


CELLS = [
    *("0", "0.00", "1", "2", "3", "10.00", "20.00", "30.00", "-10.00", "(20.00)", "1,000", "1.000", "10,00"),
    *(
        "0%",
        "10%",
        "100%",
        "999999999999999",
        "0.00000000000001",
        "$10.00",
        "10.00 EUR",
        "29 Feb",
        "1 Mar 2027",
    ),
    *("01.03.27", "03/01/2027", "Total", "Net", "VAT 10%", "Rope", "None", ""),
]


@pytest.mark.parametrize("seed", range(20))
def test_any_edit_to_a_table_of_awkward_values_has_a_cause(seed):
    rng = random.Random(seed)
    old = [[rng.choice(CELLS[-6:-2]), *rng.choices(CELLS[: rng.choice([9, 30])], k=3)] for _ in range(8)]
    new = [list(row) for row in old]
    for _ in range(rng.randint(1, 6)):
        rng.choice(new)[rng.randint(1, 3)] = rng.choice(CELLS)
    if rng.random() < 0.4:
        new.insert(rng.randrange(8), ["Twine", *rng.choices(CELLS, k=3)])
    pair = table_of(old), table_of(new)
    assert bool(run(pair, pair)) == (old != new) == (not compare(*pair).matches)
