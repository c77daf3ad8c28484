import pytest
from cases import CASES
from helpers import check, message_of, snapshot_of
from labelled import load_pairs

from pytest_pdfcmp import compare

PAIRS = load_pairs()


def assert_as_labelled(comparison, pair):
    assert comparison.matches == (pair["label"] == "same"), message_of(comparison)
    assert pair["pages"] in (None, comparison.changed_pages)
    assert all(word in message_of(comparison) for word in pair["says"]), message_of(comparison)


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["id"])
def test_labelled_pairs_from_real_producers(pair):
    comparison = compare(pair["before"], pair["after"], **pair["options"])
    assert_as_labelled(comparison, pair)
    if "kinds" in pair:
        assert sorted({change.kind for change in comparison.changes if not change.follows}) == pair["kinds"]


@pytest.mark.parametrize(
    "pair", [pair for pair in PAIRS if not pair.get("needs_pdf")], ids=lambda pair: pair["id"]
)
def test_labelled_pairs_by_signatures_alone(pair):
    snapshot = snapshot_of(pair["before"], **pair["options"])
    assert_as_labelled(check(snapshot, pair["after"], **pair["options"]), pair)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_generated_regressions_and_harmless_rewrites(case):
    old, new = case.build()
    comparison = compare(old, new, **case.options)
    assert comparison.matches != case.differs, message_of(comparison)
    assert case.says in message_of(comparison)
    if not case.needs_pdf:
        by_signatures = check(snapshot_of(old, **case.options), new, **case.options)
        assert by_signatures.matches != case.differs, message_of(by_signatures)
