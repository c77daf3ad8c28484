"""One edit to numbers or dates is one cause in every test, and whatever it does not predict stands first."""

from decimal import Decimal
from functools import partial

import pytest
from helpers import body, check, snapshot_of
from ledgers import (
    CUSTOMERS,
    GOODS,
    PAGE_BREAK,
    account,
    by_chromium,
    by_typst,
    cents,
    english,
    german,
    invoice,
    orders,
    own_causes,
    payslip,
    run,
    suite,
)
from producers import needs_chromium

from pytest_pdfcmp import compare

PRODUCERS = [by_typst, pytest.param(by_chromium, marks=needs_chromium)]
FORMAT = "numbers are written 1.234,50 in place of 1,234.50"


@pytest.mark.parametrize("producer", PRODUCERS)
def test_a_number_format_is_one_cause_below_its_wrong_total(producer):
    wrong = partial(invoice, money=german, printed={"Total": lambda total: total + 100})
    assert suite(invoice, partial(invoice, money=german), odd=wrong, producer=producer) == [
        (
            1,
            'no longer adds up  "Total" is 100,00 more than the sum above it, 33.406,69;'
            ' it disagrees with "ask that you pay ... within thirty days of":'
            " Total | [-33,406.69-]{+33.506,69+}",
        ),
        (4, f"{FORMAT} (55 of them, values unchanged)"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (lambda a: f"€{english(a)}", lambda a: f"{german(a)} €", "1.234,50 € in place of €1,234.50"),
        (english, lambda a: german(a).replace(".", " "), "1 234,50 in place of 1,234.50"),
        (lambda a: f"{a:.2f}", english, "1,234.50 in place of 1234.50"),
        (english, lambda a: f"{a:,.3f}", "1,234.500 in place of 1,234.50"),
    ],
)
def test_number_formats(old, new, said):
    ((count, text),) = suite(partial(invoice, money=old), partial(invoice, money=new))
    assert (count, text.partition(" (")[0]) == (3, f"numbers are written {said}")


def test_a_test_without_thousands_shares_the_format_of_those_with():
    def receipt(money, *amounts):
        return by_typst(
            [[name, money(Decimal(amount))] for name, amount in zip(GOODS, amounts, strict=False)]
        )

    tests = ("12.50", "7.25"), ("1200.10", "3.15")
    assert len(run(*((receipt(english, *own), receipt(german, *own)) for own in tests))) == 1


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (english, 'kept the old format  "Rope" is still 3,706.29'),
        (lambda amount: f"{amount:,.2f}".replace(".", ","), "[-3,706.29-]{+3,706,29+}"),
        (lambda amount: german(amount).replace(".", ""), "written unlike the rest"),
        (lambda amount: f"-{german(amount)}", "no longer adds up"),
        (lambda amount: f"{german(amount)} $", "{+$+}"),
    ],
)
def test_a_format_covers_for_no_other_way_to_write_a_number(spoil, said):
    odd = partial(invoice, money=german, printed={"Rope": spoil})
    assert said in " ".join(own_causes(invoice, partial(invoice, money=german), odd))


def test_a_value_that_changed_beside_a_format_is_an_exception_without_a_formula():
    def prices(money, last):
        return by_typst([["Rope", money(1200.5)], ["Canvas", money(17.25)], ["Cleats", money(last)]])

    assert body(prices(english, 40.1), prices(german, 41.1))[:2] == [
        "page 1  value changed",
        '    "Cleats" is 1,00 more, not only in a new format: Cleats | [-40.10-]{+41,10+}',
    ]


def test_a_message_does_not_count_reformatted_numbers_as_changed():
    assert body(by_typst(*invoice("A")), by_typst(*invoice("A", money=german)))[6] == "    ... and 9 more"


def test_a_format_does_not_cover_a_place_that_other_tests_kept():
    def terms(customer, money=english, version="2.15"):
        return [*invoice(customer, money=money), f"These are our terms in version {version} of last year."]

    (own,) = own_causes(terms, partial(terms, money=german), partial(terms, money=german, version="2,15"))
    assert "[-2.15-]{+2,15+}" in own


@pytest.mark.parametrize(
    ("day", "said"),
    [
        (lambda day: f"{day:%d.%m.%Y}", "05.03.2027 in place of 5 Mar 2027"),
        (lambda day: f"{day:%m/%d/%Y}", "03/25/2027 in place of 25 Mar 2027"),
        (lambda day: f"{day:%b} {day.day}, {day.year}", "Mar 25, 2027 in place of 25 Mar 2027"),
    ],
)
def test_date_formats(day, said):
    assert suite(account, partial(account, day=day)) == [
        (3, f"dates are written {said} (120 of them, values unchanged)")
    ]


@pytest.mark.parametrize(("swapped", "said"), [(4, "value changed"), (14, "written unlike the rest")])
def test_a_date_with_its_month_first_is_an_exception(swapped, said):
    def spoilt(day):
        return f"{day:%m.%d.%Y}" if day.day == swapped else f"{day:%d.%m.%Y}"

    assert body(by_typst(*account("A")), by_typst(*account("A", day=spoilt)))[0].endswith(said)


@pytest.mark.parametrize("producer", PRODUCERS)
def test_a_fee_row_is_one_cause_with_all_that_follows(producer):
    coded = partial(invoice, with_code=True)
    assert suite(coded, partial(coded, fee=25), producer=producer) == [
        (
            3,
            'row added  {+Handling | 1 | 25.00 | 25.00+} above "Net"; "Net", "VAT 20%", "Total",'
            ' "ask that you pay ... within thirty days of" and the QR code follow',
        )
    ]


@pytest.mark.parametrize(
    ("place", "missing", "said"),
    [
        ("Net", 25, '"Net" is still 27,838.91, but the sum above it comes to 27,863.91'),
        ("VAT 20%", 5, '"VAT 20%" is still 5,567.78, but its percentage comes to 5,572.78'),
        ("Total", 30, '"Total" is still 33,406.69, but the sum above it comes to 33,436.69'),
        ("sentence", 30, 'is still 33,406.69, but "Total" comes to 33,436.69'),
        ("code", 30, 'the QR code still has 33406.69, but "Total" comes to 33436.69'),
    ],
)
def test_a_value_that_did_not_follow_stands_first(place, missing, said):
    coded = partial(invoice, with_code=True)
    odd = partial(coded, fee=25, printed={place: lambda amount: amount - missing})
    causes = suite(coded, partial(coded, fee=25), odd=odd)
    assert any(said in text for count, text in causes[:-1] if count == 1)
    assert causes[-1][0] == 4


def test_totals_that_missed_one_row_are_one_exception_with_their_values():
    _, rows, _ = invoice(CUSTOMERS[0])
    old = by_typst([*rows[:-3], ["Total", sum(row[1] for row in rows[1:-3]), "", rows[-3][3]]])
    new = by_typst([*rows[:-4], ["Total", sum(row[1] for row in rows[1:-3]), "", rows[-3][3]]])
    assert run((old, new))[0]["text"] == (
        'did not follow  "Total" is still 121, but the sum above it comes to 100;'
        ' "Total" is still 27,838.91, but the sum above it comes to 24,132.62'
    )


def test_a_total_that_every_test_raises_does_not_cover_the_code_that_stayed():
    def raised(customer, places=("Total", "sentence", "code")):
        return invoice(customer, with_code=True, printed=dict.fromkeys(places, lambda amount: amount + 2))

    odd = partial(raised, places=("Total", "sentence"))
    (own,) = own_causes(partial(invoice, with_code=True), raised, odd)
    assert "33,406.69; it disagrees with the QR code" in own


def test_a_total_on_a_page_that_passed_is_held_to_its_sum_and_changes_no_page():
    def split(extra):
        rows = [[name, english(price)] for name, _, price in orders("A")]
        total = sum(price for *_, price in orders("A"))
        return by_typst([*rows, *extra], PAGE_BREAK, [["Total", english(total)], ["Paid", "0.00"]])

    old, new = split([]), split([["Handling", "25.00"]])
    for comparison in (compare(old, new), check(snapshot_of(old), new)):
        assert comparison.changed_pages == [1]
        assert [(change.page, change.summary) for change in comparison.changes if change.breaks] == [
            (2, "did not follow")
        ]


def test_each_invoice_of_a_batch_is_held_to_its_own_total():
    old, new = (by_typst(*invoice("A"), PAGE_BREAK, *invoice("A", fee=fee)) for fee in (0, 25))
    assert [(change.page, change.breaks) for change in compare(old, new).changes if change.claims] == [
        (2, None)
    ] * 5


@pytest.mark.parametrize(("sentences", "is_accused"), [(1, True), (3, False)])
def test_a_price_that_many_sentences_name_need_not_change_in_all(sentences, is_accused):
    def offers(first):
        return by_typst(
            [["Rope", first], ["Twine", "3.10"]],
            *(f"{name} sells for 24.95 a piece, as it did last year." for name in GOODS[:sentences]),
        )

    assert any(change.breaks for change in compare(offers("24.95"), offers("29.95")).changes) == is_accused


def test_a_tolerated_edit_is_not_failed_by_its_total():
    old, new = (
        by_typst(*invoice("A", printed={"Rope": spoil, "Canvas": spoil, "Cleats": spoil}))
        for spoil in (lambda amount: amount, lambda amount: amount + Decimal("0.01"))
    )
    assert not compare(old, new).matches
    assert compare(old, new, text_tolerant=True, threshold=0.5).matches


def test_round_prices_that_add_up_by_chance_are_no_total():
    def prices(first):
        return by_typst([["Item", "Price"], ["Rope", first], ["Canvas", "50.00"], ["Cleats", "75.00"]])

    assert body(prices("25.00"), prices("30.00")) == ["page 1  text changed", "    Rope | [-25.00-]{+30.00+}"]


def test_two_rows_with_one_price_do_not_follow_each_other():
    def fees(customer, handling="24.95", postage="24.95"):
        return [
            customer,
            [["Fee", "EUR"], ["Handling", handling], ["Postage", postage], ["Wrapping", "3.10"]],
        ]

    odd = partial(fees, handling="29.95", postage="29.95")
    assert own_causes(fees, partial(fees, handling="29.95"), odd) == [
        "text changed  Postage | [-24.95-]{+29.95+}"
    ]


def test_a_price_rise_is_one_cause_and_the_price_that_missed_it_another():
    def price_list(customer, factor=1, spoil=lambda old, new: new):
        rows = [[name, price, cents(price * Decimal(factor))] for name, _, price in orders(customer)]
        rows[2][2] = spoil(*rows[2][1:])
        return [customer, [["Item", "Price"], *([name, english(price)] for name, _, price in rows)]]

    raised = partial(price_list, factor="1.035")
    rule = (4, 'value changed by a factor of 1.035 in the column "Price"')
    for spoil, said in (
        (lambda old, new: old, "did not follow"),
        (lambda old, new: new + Decimal("0.01"), "changed unlike its column"),
    ):
        (_, exception), cause = suite(price_list, raised, odd=partial(raised, spoil=spoil))
        assert (exception.partition("  ")[0], cause) == (said, rule)


def test_products_and_totals_follow_a_price_rise():
    ((_, text),) = suite(invoice, partial(invoice, raised="1.035"))
    assert text.startswith(
        'value changed by a factor of 1.035 in the column "Price"; the column "Amount", "Net"'
    )


def test_a_rate_that_is_not_printed_is_one_cause_and_another_rate_another():
    assert suite(payslip, partial(payslip, pension=6), odd=partial(payslip, pension=7)) == [
        (1, "text changed  Pension | [-133.96-]{+187.55+}"),
        (3, 'rate changed 5% -> 6% in the row "Pension"'),
        (4, '"Total deductions" and "Net pay" follow from other changes'),
    ]


def test_net_pay_follows_as_the_gross_less_the_deductions():
    (_, wrong), (count, edit) = suite(
        payslip, partial(payslip, bonus=200), odd=partial(payslip, bonus=200, net_error=1)
    )
    assert wrong.startswith('no longer adds up  "Net pay" is 1.00 more')
    assert (count, edit.partition("; ")[2]) == (
        4,
        '"Gross pay", "Income tax", "Pension", "Total deductions" and "Net pay" follow',
    )


def test_a_running_balance_follows_a_row_and_says_where_it_breaks():
    charged = partial(account, fee=Decimal("4.50"))
    ((_, text),) = suite(account, charged)
    assert "{+Account fee | 18 Mar 2027 | 4.50 | <computed>+}" in text
    assert 'the column "Balance"' in text
    own = own_causes(account, charged, partial(charged, is_fee_charged=False))
    assert "but the running balance comes to" in own[0]
