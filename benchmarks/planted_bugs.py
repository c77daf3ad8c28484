"""Runs in which every test has one edit, and one further test has a bug as well."""

import itertools
import random
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from ledgers import CUSTOMERS, account, by_typst, german, invoice, payslip
from statements import BUGS, BUGS_OF_EDIT, EDITS, PRODUCERS, edited, random_statement, with_bug

from pytest_pdfcmp import compare
from pytest_pdfcmp._report.records import causes_across, findings_json, with_causes

BUGS_PER_STATEMENT = 3
EDITS_THAT_PASS = ("masked-date", "drift", "none")
INVOICE_EDITS = {
    "number format": {"money": german},
    "price rise": {"raised": "1.05"},
    "new fee": {"fee": 12},
    "VAT rate": {"vat": 21},
}


class Trial(NamedTuple):
    name: str
    pairs: list[tuple[bytes, bytes]]
    """The old and the new PDF of each test that has the edit alone."""
    bugs: dict[str, bytes]
    """The first test's new PDF again, with each bug."""


def statement_trials():
    """The producers take turns, and the bugs are dealt like cards, so that each is planted."""
    producers, deck = itertools.cycle(PRODUCERS), itertools.cycle(BUGS)
    for edit in EDITS:
        if edit in EDITS_THAT_PASS:
            continue
        generator = random.Random(edit)
        old = random_statement(next(producers), generator)
        new = edited(old, edit, generator)
        names = [*itertools.islice(deck, BUGS_PER_STATEMENT), *BUGS_OF_EDIT.get(edit, ())]
        bugs = {name: with_bug(new, name, generator).pdf() for name in names}
        yield Trial(f"Statement: {edit}", [(old.pdf(), new.pdf())], bugs)


def _customer_trial(name, build, edit, bugs):
    """The edit and each bug are arguments of `build`."""
    pairs = [(by_typst(*build(customer)), by_typst(*build(customer, **edit))) for customer in CUSTOMERS]
    faulty = {bug: by_typst(*build(CUSTOMERS[0], **edit, **arguments)) for bug, arguments in bugs.items()}
    return Trial(name, pairs, faulty)


def customer_trials():
    wrong_amounts = {}
    for place in ("Total", "sentence", "code"):
        wrong_amounts[f"wrong {place}"] = {"printed": {place: lambda amount: amount + Decimal("0.10")}}
    for name, edit in INVOICE_EDITS.items():
        yield _customer_trial(f"Invoice: {name}", partial(invoice, with_code=True), edit, wrong_amounts)
    wrong_pay = {"wrong net pay": {"net_error": 1}}
    yield _customer_trial("Payslip: pension rate", payslip, {"pension": 6}, wrong_pay)
    yield _customer_trial("Payslip: new bonus", payslip, {"bonus": 150}, wrong_pay)
    yield _customer_trial("Account: new fee", account, {"fee": 5}, {"not charged": {"is_fee_charged": False}})


def _causes(findings):
    """As a run's summary lists them. A test's id is its place among the findings."""
    return causes_across(with_causes([{"id": at, "findings": found} for at, found in enumerate(findings)]))


def judge(trial):
    """The causes of the edit alone, and the names of the bugs that accepting the edit would approve."""
    sound = [findings_json(compare(old, new)) for old, new in trial.pairs]
    approved, _ = trial.pairs[0]
    hidden = []
    for name, pdf in trial.bugs.items():
        causes = _causes([*sound, findings_json(compare(approved, pdf))])
        if not any(cause["failures"] == [len(sound)] for cause in causes):
            hidden.append(name)
    return _causes(sound), hidden
