import pytest
from helpers import check, message_of, snapshot_of

from benchmarks.cases import CASES
from benchmarks.labelled import load_pairs
from pytest_pdfcmp import compare


@pytest.mark.parametrize("pair", load_pairs(), ids=lambda pair: pair["id"])
def test_labelled_pairs_from_real_producers(pair):
    comparison = check(
        snapshot_of(pair["before"], **pair["options"]), pair["after"], **pair["options"]
    ).comparison
    assert comparison.matches == (pair["label"] == "same"), message_of(comparison)
    assert pair["pages"] in (None, comparison.changed_pages)
    assert all(word in message_of(comparison) for word in pair["says"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_generated_regressions_and_harmless_rewrites(case):
    comparison = compare(*case.build(), **case.options)
    assert comparison.matches != case.differs, message_of(comparison)
    assert case.says in message_of(comparison)
