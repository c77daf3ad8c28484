"""A new column is one cause in every test, and its odd cells are exceptions."""

from decimal import Decimal
from functools import partial

import pytest
from ledgers import (
    cents,
    english,
    invoice,
    suite,
)


def with_column(customer, heading="Store", cell=lambda row: "East" if row[0] == "Canvas" else "North"):
    name, (headings, *rows), sentence = invoice(customer)
    filled = [[*row, cell(row) if row[1] else ""] for row in rows]
    return [name, [[*headings, heading], *filled], sentence]


def test_a_new_column_is_one_cause_that_names_its_values():
    (text,) = (text for _, text in suite(invoice, with_column) if "column" in text)
    assert text.startswith('column "Store" added with each test\'s own values: ')
    assert '"North"' in text
    assert '"East"' in text


@pytest.mark.parametrize(
    ("text", "said"), [("", "cell left empty"), ("None", "cell unlike its column"), ("4.50", "cell unlike")]
)
def test_the_odd_cell_of_a_new_column_is_an_exception(text, said):
    odd = partial(with_column, cell=lambda row: {"Canvas": text, "Rope": "East"}.get(row[0], "North"))
    first = suite(invoice, with_column, odd=odd)[0][1]
    assert first.startswith(said)
    assert "Canvas" in first


def test_a_new_column_of_amounts_is_held_to_its_formula():
    def tax(row, error=0):
        return english(cents(Decimal(row[3].replace(",", "")) / 5) + (error if row[0] == "Canvas" else 0))

    odd = partial(with_column, heading="Tax", cell=partial(tax, error=1))
    first = suite(invoice, partial(with_column, heading="Tax", cell=tax), odd=odd)[0][1]
    assert first.startswith('cell unlike its column  "Canvas')
