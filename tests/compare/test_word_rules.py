"""One edit to words is one cause in every test, and covers for no other."""

from functools import partial

import pytest
from ledgers import (
    CUSTOMERS,
    PAGE_BREAK,
    english,
    invoice,
    own_causes,
    suite,
)


def test_a_swap_in_every_footer_does_not_cover_the_same_swap_in_one_total():
    def paper(customer, terms="EUR", total="EUR"):
        return [
            customer,
            [["Goods", "12.50"], [f"Total {total}", "12.50"]],
            f"All our prices are in {terms}.",
        ]

    odd = partial(paper, terms="USD", total="USD")
    causes = suite(paper, partial(paper, terms="USD"), odd=odd)
    assert [count for count, _ in causes] == [1, 4]
    assert "Total [-EUR-]{+USD+}" in causes[0][1]


def test_one_word_at_two_places_is_one_cause_that_names_both():
    def paper(customer, word="Site"):
        return [f"{word} survey for last year", customer, [[word, "Cost"], ["Yard", "12.50"]]]

    assert suite(paper, partial(paper, word="Location")) == [
        (3, 'text changed  [-Site-]{+Location+} in "... survey for last year" and in the row "Location"')
    ]


def test_another_currency_is_words_and_not_a_format():
    euros, dollars = (partial(invoice, money=lambda a, sign=sign: sign + english(a)) for sign in "€$")
    ((_, text),) = suite(euros, dollars)
    assert text.startswith('text changed  [-€#-]{+$#+} in the column "Price", in the column "Amount" and in ')
    (own,) = own_causes(euros, dollars, partial(dollars, printed={"Canvas": lambda a: f"€{english(a)}"}))
    assert own.startswith('did not follow  "Canvas" still has €873.31')


def test_a_greeting_is_one_cause_whatever_name_follows():
    def letter(customer, word="Dear"):
        return [f"{word} {customer},", "We write about your account."]

    assert [count for count, _ in suite(letter, partial(letter, word="Hello"))] == [3]


@pytest.mark.parametrize(
    "added", [lambda name: [f"Thank you, {name}."], lambda name: [PAGE_BREAK, f"For {name}"]]
)
def test_new_text_that_repeats_the_customers_name_is_one_cause_and_another_name_another(added):
    def after(customer, name=None):
        return [*invoice(customer), *added(name or customer)]

    (_, wrong), (count, edit) = suite(invoice, after, odd=partial(after, name=CUSTOMERS[1]))
    assert CUSTOMERS[1] in wrong
    assert (count, "<copied>" in edit) == (3, True)


def test_a_row_that_lands_elsewhere_in_one_test_is_a_cause_of_its_own():
    def noted(customer, at=-3):
        name, rows, sentence = invoice(customer)
        rows.insert(at, ["Delivered free", "-", "-", "-"])
        return [name, rows, sentence]

    assert len(own_causes(invoice, noted, partial(noted, at=2))) == 1
