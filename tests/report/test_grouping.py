"""How the findings of a run's tests become its causes."""

from pytest_pdfcmp._report.findings import FOLLOWING, Finding, Unit
from pytest_pdfcmp._report.grouping import grouped


def unit(rule, place="in the footer"):
    return Unit(rule, f"{rule} {place}", rule, rule, place)


def finding(*units, line="text changed", breaks="", has_followers=False):
    return Finding(
        key=units[0].key,
        kind="text",
        units=units,
        lines=[line],
        short_line=line,
        size=1,
        breaks=breaks,
        has_followers=has_followers,
        values=[],
    )


def holders(**tests):
    return ["".join(cause.findings) for cause in grouped(tests)]


FOOTER, HEADER = finding(unit("renamed")), finding(unit("renamed", "in the header"), line="header changed")


def test_one_rule_at_two_places_is_one_cause_that_names_both():
    (cause,) = grouped({"a": [FOOTER, HEADER], "b": [FOOTER, HEADER]})
    assert cause.text(in_full=True) == "renamed in the footer and in the header"


def test_a_place_that_only_some_tests_have_is_a_cause_of_its_own_and_comes_first():
    assert holders(a=[FOOTER], b=[FOOTER, HEADER], c=[FOOTER]) == ["b", "abc"]


def test_two_rules_in_the_same_tests_are_two_causes():
    both = [FOOTER, finding(unit("recoloured"))]
    assert holders(a=both, b=both) == ["ab", "ab"]


def test_an_exception_stands_above_a_rarer_cause():
    wrong = finding(unit("no longer adds up"), breaks="sum")
    assert holders(a=[FOOTER], b=[wrong], c=[wrong]) == ["bc", "a"]


def test_a_test_that_breaks_a_rule_at_one_place_does_not_split_its_cause():
    kept = finding(unit("kept", "in the header"), breaks=HEADER.key)
    assert holders(a=[FOOTER, HEADER], b=[FOOTER, HEADER], c=[FOOTER, kept]) == ["c", "abc"]


def test_of_two_rules_that_fit_the_one_that_most_tests_share_is_chosen():
    tests = {name: [finding(unit(f"rose by {name}"), unit("doubled"))] for name in "abc"}
    (cause,) = grouped(tests)
    assert [chosen.rule for chosen in cause.units] == ["doubled"]


def test_a_test_that_only_a_looser_rule_would_join_keeps_its_own_cause():
    usual, odd = (finding(unit(rule), unit("row added")) for rule in ("fee added", "refund added"))
    assert holders(a=[usual], b=[usual], c=[odd]) == ["c", "ab"]


def test_what_follows_joins_its_edit_unless_there_are_two():
    fee, tax = (finding(unit(rule), has_followers=True) for rule in ("fee added", "tax raised"))
    total = finding(unit(FOLLOWING, '"Total"'), line="total changed")
    (cause,) = grouped({"a": [fee, total]})
    assert cause.text(in_full=True) == 'fee added in the footer; "Total" follows'
    assert len(grouped({"a": [fee, tax, total]})) == 3


def test_a_causes_key_depends_on_its_places_and_not_on_its_tests():
    (one,), (other,) = grouped({"a": [FOOTER, HEADER]}), grouped({"b": [HEADER, FOOTER]})
    (smaller,) = grouped({"a": [FOOTER]})
    assert one.key == other.key != smaller.key


def test_only_the_short_text_counts_places_that_are_too_many_to_name():
    findings = [finding(unit("renamed", f"in row {row}"), line=f"row {row}") for row in range(10)]
    (cause,) = grouped({"a": findings})
    assert cause.text(in_full=False).endswith("in row 5 and at 4 more places")
    assert cause.text(in_full=True).endswith("in row 8 and in row 9")
