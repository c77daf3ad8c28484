"""Which old page each new page is."""

from functools import cache

import pytest
from documents import drawn, text_page
from helpers import snapshot_of

from pytest_pdfcmp._compare.match.pages import align_pages
from pytest_pdfcmp._snapshot.snapshot import read_snapshot


@cache
def page(letter):
    """A capital is its small letter's page with another total."""
    pdf = drawn(text_page(letter.lower(), "9.99" if letter.isupper() else "1.00"))
    return read_snapshot(snapshot_of(pdf)).pages[0]


@pytest.mark.parametrize(
    ("old", "new", "pairs"),
    [
        ("abc", "abc", "00 11 22"),
        ("abc", "axbc", "00 -1 12 23"),
        ("abc", "ac", "00 1- 21"),
        ("abc", "xaBc", "-0 01 12 23"),
        ("abc", "axc", "00 11 22"),
        ("abcd", "adbc", "00 31 12 23"),
        ("aaa", "aAa", "00 11 22"),
    ],
)
def test_pages_are_paired_by_likeness(old, new, pairs):
    found = align_pages([*map(page, old)], [*map(page, new)])
    assert " ".join(f"{pairing.old}{pairing.new}".replace("None", "-") for pairing in found) == pairs
