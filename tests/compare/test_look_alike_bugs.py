"""A bug that looks like the edit beside it still has a cause of its own, and a right value is not accused."""

import json
from datetime import date, timedelta
from decimal import Decimal
from functools import partial

import pytest
from ledgers import (
    CUSTOMERS,
    account,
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
from producers import typeset


def prices(customer, write=english):
    return [["Item", "Price"], *([name, write(price)] for name, _, price in orders(customer))]


def day_of(customer):
    return date(2027, 6, 13) + timedelta(len(customer))


@pytest.mark.parametrize(
    ("rows", "write"),
    [
        (slice(1, None), english),
        (slice(None, -1), english),
        (slice(-1, None), english),
        (slice(None), german),
    ],
)
def test_a_new_total_is_the_sum_of_all_its_rows_in_their_format(rows, write):
    def totalled(customer, rows=slice(None), write=english):
        total = sum(price for *_, price in orders(customer)[rows])
        return [customer, [*prices(customer), ["Total", write(total)]]]

    assert own_causes(lambda name: [name, prices(name)], totalled, partial(totalled, rows=rows, write=write))


@pytest.mark.parametrize("raised", [("Second card",), ("Main card", "Second card")])
def test_one_label_under_two_headings_is_two_places(raised):
    def cards(customer, raised=()):
        parts = [customer]
        for card in ("Main card", "Second card"):
            limit = 100 * len(customer) + 100 * (card in raised)
            parts += ["About this account", card, [["Limit", english(limit)], ["Used", "17.00"]]]
        return parts

    assert own_causes(cards, partial(cards, raised=["Main card"]), partial(cards, raised=raised))


def test_new_text_repeats_the_same_one_of_two_amounts_with_one_label():
    def policy(customer, quoted=None):
        amounts = [english(price) for *_, price in orders(customer)]
        parts = ["This year", [["Premium", amounts[0]]], "Last year", [["Premium", amounts[1]]]]
        return parts + ([] if quoted is None else [f"We will collect {amounts[quoted]} in May."])

    assert own_causes(policy, partial(policy, quoted=0), partial(policy, quoted=1))


def dated(customer, write=lambda day: f"{day:%d/%m/%Y}", late=0):
    return [customer, [["Sent", write(day_of(customer))], ["Due", write(day_of(customer) + timedelta(late))]]]


@pytest.mark.parametrize(
    ("write", "said"),
    [
        (lambda day: f"{day.day} {day:%b}", "5 Mar in place of 05/03/2027"),
        (lambda day: f"{day:%d/%m/%y}", "05/03/27 in place of 05/03/2027"),
    ],
)
def test_a_date_that_loses_its_year_keeps_its_day(write, said):
    (_, late), (_, edit) = suite(dated, partial(dated, write=write), odd=partial(dated, write=write, late=1))
    assert '"Due" is 1 day later' in late
    assert said in edit


def test_a_month_in_another_language_is_not_the_new_format():
    def named(month):
        return partial(dated, write=lambda day: f"{day.day}. {month} {day.year}")

    causes = suite(dated, named("Juni"), odd=named("juin"))
    assert [(count, "5. März 2027" in text) for count, text in causes] == [(1, False), (3, True)]


def test_a_number_that_became_another_is_not_covered_by_any_number():
    def period(customer, text="18/03/2027"):
        return [customer, f"Billing period {text}"]

    def march(customer):
        return period(customer, "18/04/2027" if customer != CUSTOMERS[0] else "18/03/2027")

    def named(customer, first="March"):
        return period(customer, f"{'April' if customer != CUSTOMERS[0] else first} 2027")

    assert (1, "text changed  Billing period [-18/03/2027-]{+April 2027+}") in suite(
        march, named, odd=partial(named, first="April")
    )


@pytest.mark.parametrize(
    ("cells", "odd"),
    [(["EUR"] * 5, ["EUR", "USD", "EUR", "EUR", "EUR"]), ("12345", "12245"), ("abcde", "aaaaa")],
)
def test_a_new_column_that_is_unlike_the_other_tests_has_its_own_cause(cells, odd):
    def widened(customer, cells):
        return [
            customer,
            [[*row, cell] for row, cell in zip(prices(customer), ["More", *cells], strict=True)],
        ]

    own = own_causes(
        lambda name: [name, prices(name)], partial(widened, cells=cells), partial(widened, cells=odd)
    )
    assert " / ".join(odd) in " ".join(own)


def test_the_total_of_a_new_column_is_its_sum():
    def taxed(customer, with_tax=True, summed=5):
        amounts = [price for *_, price in orders(customer)]
        taxes = [cents(amount / 5) for amount in amounts]
        rows = [*prices(customer), ["Total", english(sum(amounts))]]
        cells = ["Tax", *map(english, taxes), english(sum(taxes[:summed]))]
        return [customer, [[*row, cell] for row, cell in zip(rows, cells, strict=True)] if with_tax else rows]

    (own,) = own_causes(partial(taxed, with_tax=False), taxed, partial(taxed, summed=4))
    assert own.startswith('cell unlike its column  "Total')


def test_a_value_that_changed_with_the_edit_in_the_other_tests_is_missed_in_this_one():
    def terms(customer, days=14, due=None):
        last_day = day_of(customer) + timedelta(due or days)
        return [customer, f"Please pay within {days} days.", [["Due date", str(last_day)], ["Terms", "net"]]]

    first = suite(terms, partial(terms, days=30), odd=partial(terms, days=30, due=14))[0]
    assert first == (1, 'did not follow  "Due date" still has 2027-07-11, though it changed in 3 other tests')


@pytest.mark.parametrize(("places", "said"), [(2, "in 3 other tests"), (4, 'the others went from "Tenant"')])
def test_a_word_that_was_replaced_everywhere_else_is_missed(places, said):
    def contract(customer, word="Tenant", last=None):
        duties = ["pays the rent", "keeps no pets", "airs the rooms", "gives notice"][:places]
        words = [word] * (places - 1) + [last or word]
        return [customer, *(f"The {word} {duty}." for word, duty in zip(words, duties, strict=True))]

    renamed = partial(contract, word="Resident")
    (own,) = own_causes(contract, renamed, partial(renamed, last="Tenant"))
    assert said in own


def test_tax_follows_a_new_discount_and_is_missed_where_it_does_not():
    def discounted(customer, discount=10, is_taxed=True):
        net = sum(price for *_, price in orders(customer))
        tax = cents((net - discount * is_taxed) / 5)
        rows = [["Net", net], *([["Discount", -discount]] if discount else []), ["VAT 20%", tax]]
        rows.append(["Total", net - discount + tax])
        return [customer, [*prices(customer), *([label, english(amount)] for label, amount in rows)]]

    causes = suite(partial(discounted, discount=0), discounted, odd=partial(discounted, is_taxed=False))
    assert [(count, text.partition("  ")[0]) for count, text in causes] == [
        (1, "did not follow"),
        (4, "row added"),
    ]


def with_weights(customer, money=english):
    rows = ([name, f"{1 + count / 100:.3f}", money(price)] for name, count, price in orders(customer))
    return [customer, [["Item", "Kilos", "Price"], *rows, ["Pallet", "9.500", money(Decimal(1200))]]]


def with_gross(customer, factor="1"):
    nets = [(name, cents(price * Decimal(factor))) for name, _, price in orders(customer)]
    return [[["Item", "Cost", "Taxed"], *([name, net, cents(net * Decimal("1.19"))] for name, net in nets)]]


def with_two_rates(customer, rate=19):
    items = [(name, (rate, 7)[at % 2], price) for at, (name, _, price) in enumerate(orders(customer))]
    taxes = {own: cents(sum(price for _, r, price in items if r == own) * own / 100) for own in (rate, 7)}
    net = sum(price for *_, price in items)
    rows = [[name, 2, f"{own}%", price] for name, own, price in items] + [["Net", "", "", net]]
    rows += [[f"VAT {own}%", "", "", tax] for own, tax in taxes.items()]
    return [[["Item", "Qty", "Rate", "Amount"], *rows, ["Total", "", "", net + sum(taxes.values())]]]


def without_net(customer):
    name, rows, sentence = invoice(customer)
    return [name, [row for row in rows if row[0] != "Net"], sentence]


def two_tables(customer, factor="1"):
    return [
        "New orders",
        prices(customer, lambda p: english(cents(p * Decimal(factor)))),
        "Older",
        prices("B"),
    ]


def with_year_to_date(customer, pension=5):
    *parts, deductions, net = payslip(customer, pension=pension)
    rows = [[*row, english(Decimal(row[1].replace(",", "")) + 900)] for row in deductions[1:-1]]
    return [*parts, [[*deductions[0], "Year"], *rows, [*deductions[-1], ""]], f"Net pay {net[0][1]}"]


@pytest.mark.parametrize(
    ("before", "after", "most"),
    [
        (with_weights, partial(with_weights, money=german), 1),
        (prices, partial(prices, write=lambda price: f"{price:,.0f}"), 1),
        (prices, partial(prices, write=lambda price: english(cents(price * Decimal("1.0873")))), 1),
        (with_gross, partial(with_gross, factor="1.04"), 1),
        (with_two_rates, partial(with_two_rates, rate=21), 2),
        (invoice, without_net, 1),
        (two_tables, partial(two_tables, factor="1.1"), 1),
        (with_year_to_date, partial(with_year_to_date, pension=6), 2),
        (prices, lambda name: [[row[0].upper(), row[1]] for row in prices(name)], 2),
        (account, partial(account, day=lambda day: f"{day:%d %b}"), 1),
        (lambda name: [f"IBAN DE{len(name)}12345678"], lambda name: [f"IBAN DE{len(name)} 1234 5678"], 1),
    ],
)
def test_an_edit_without_a_bug_has_few_causes_and_no_exception(before, after, most):
    def parts(build, customer):
        built = build(customer)
        return [built] if built[0] in (["Item", "Price"], ["ITEM", "Price"]) else built

    causes = suite(partial(parts, before), partial(parts, after))
    assert [count for count, _ in causes] in [[3] * length for length in range(1, most + 1)]
    assert not any(word in text for _, text in causes for word in ("did not", "no longer", "unlike"))


def test_accepting_an_edit_holds_back_the_test_that_missed_a_part_of_it(project):
    def write(days, odd_days):
        for number, due in enumerate((days, days, days, odd_days)):
            day = date(2027, 3, 1 + number) + timedelta(due)
            project.write(
                f"{number}.pdf", by_typst(f"Please pay within {days} days.", f"The last day is {day}.")
            )

    project.tests("""
        @pytest.mark.parametrize("number", range(4))
        def test_pdf(assert_pdf_matches, number):
            assert_pdf_matches(f"{number}.pdf")
    """)
    write(14, 14)
    project.approve()
    write(30, 14)
    project.run()
    missed, *meant = json.loads((project.report / "report.json").read_text())["causes"]
    assert "still has 2027-03-18, though it changed in 3 other tests" in missed["text"]
    assert "still has 2027-03-18" in project.html()
    project.pdfcmp("accept", *(f"--cause={cause['id']}" for cause in meant))
    project.run().assert_outcomes(passed=3, failed=1)


def test_a_column_that_moved_keeps_its_values():
    def table(customer, is_moved=True):
        rows = [["Item", "Qty", "Price", "Stocked"], *([*order, "yes"] for order in orders(customer))]
        return [[[name, *rest[1:], rest[0]] if is_moved else [name, *rest] for name, *rest in rows]]

    before = partial(table, is_moved=False)
    assert [text for _, text in suite(before, table) if "column" in text] == ['column moved  "Qty"']

    def miscounted(customer):
        (rows,) = table(customer)
        rows[1][-1] += 1
        return [rows]

    assert 'went from "23" to "24" in the moved column "Qty"' in own_causes(before, table, miscounted)[0]


def test_a_year_that_a_date_gains_is_not_any_year():
    def written(year):
        return partial(dated, write=lambda day: f"{day.day} {day:%b}{year}")

    assert own_causes(written(""), written(" 2027"), written(" 2026"))


def newest_first(customer, **options):
    name, (heading, *rows), sentence = account(customer, **options)
    return [name, [heading, *reversed(rows)], sentence]


def test_a_balance_that_runs_upward_follows_a_row_and_a_reversal():
    ((_, text),) = suite(newest_first, partial(newest_first, fee=Decimal("4.50")))
    assert 'the column "Balance"' in text
    assert not any("did not" in text for _, text in suite(account, newest_first))


def test_references_follow_their_clauses_and_one_that_stayed_is_missed():
    def contract(customer, added=(), stale=0):
        names = ["Parties", *added, "Rent", "Deposit", "Notice"]
        rent, deposit = names.index("Rent") + 1, names.index("Deposit") + 1 - stale
        clauses = [[f"{number}.", f"{name} of this lease"] for number, name in enumerate(names, 1)]
        return [
            customer,
            clauses,
            f"Pay as in clause {rent} each month.",
            f"We repay under clause {deposit} at the end.",
        ]

    longer = partial(contract, added=["Privacy"])
    causes = suite(contract, longer, odd=partial(longer, stale=1))
    assert [(count, "follow" in text) for count, text in causes] == [(1, True), (4, False), (4, True)]


def test_a_new_subtotal_is_one_cause_in_a_table_without_a_heading():
    def totalled(customer):
        return [[*prices(customer)[1:], ["Subtotal", english(sum(price for *_, price in orders(customer)))]]]

    assert [count for count, _ in suite(lambda name: [prices(name)[1:]], totalled)] == [3]


def test_a_new_rate_of_a_salary_is_one_cause_though_rounding_spoils_its_factor():
    def slip(customer, rate=5):
        salary = Decimal("3446.53") + 101 * CUSTOMERS.index(customer) ** 2 / Decimal(100)
        return [[["Salary", english(salary)], ["Pension", english(cents(salary * rate / 100))]]]

    assert suite(slip, partial(slip, rate=6)) == [(3, 'rate changed 5% -> 6% in the row "Pension"')]


def test_a_border_follows_a_wider_cell_in_any_row():
    def ruled(label):
        rows = [["Item", "Amount"], ["Salary", "2,400.35"], [label, "2,400.35"]]
        cells = ", ".join(f"[{cell}]" for row in rows for cell in row)
        width = 100 + 6 * len(label)
        return typeset(f"#table(columns: ({width}pt, 1fr), align: (left, right), {cells})")

    assert [cause["kind"] for cause in run((ruled("Gross"), ruled("Total earnings")))] == ["text"]


def test_a_bold_amount_below_two_sections_that_swapped_is_no_section():
    def slip(customer, order=("Earnings", "Deductions")):
        sections = (f"= {name}\n\nAll {name.lower()} of this month are listed here." for name in order)
        return typeset("\n\n".join([*sections, f"*Net pay {english(orders(customer)[0][2])}*"]))

    causes = run(*((slip(name), slip(name, ("Deductions", "Earnings"))) for name in CUSTOMERS))
    assert {len(cause["failures"]) for cause in causes} == {3}
