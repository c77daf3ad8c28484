"""Counts missed changes, false alarms, causes and hidden bugs: python -m benchmarks.accuracy [MANIFEST]"""

import argparse
import itertools
from pathlib import Path
from typing import NamedTuple

from cases import CASES
from helpers import check, snapshot_of
from labelled import PAIRS, load_pairs

from benchmarks import rivals
from benchmarks.fine_changes import FINE_CASES
from benchmarks.planted_bugs import customer_trials, judge, statement_trials
from pytest_pdfcmp import compare


class Pair(NamedTuple):
    differs: bool
    old: bytes
    new: bytes
    options: dict

    @property
    def needs_option(self):
        return bool(self.options.keys() - {"password"})


def with_approved_pdf(pair):
    return not compare(pair.old, pair.new, **pair.options).matches


def with_snapshot_alone(pair):
    return not check(snapshot_of(pair.old, **pair.options), pair.new, **pair.options).matches


def with_rival(snapshot):
    def finds_change(pair):
        password = pair.options.get("password")
        return snapshot(pair.old, password) != snapshot(pair.new, password)

    return finds_change


TOOLS = {
    "pytest-pdfcmp": with_approved_pdf,
    "pytest-pdfcmp, without the approved PDF": with_snapshot_alone,
    **{name: with_rival(snapshot) for name, snapshot in rivals.SNAPSHOTS.items()},
}


def built(cases):
    return [Pair(case.differs, *case.build(), case.options) for case in cases]


def stored(manifest):
    pairs = []
    for entry in load_pairs(manifest):
        old, new = entry["before"].read_bytes(), entry["after"].read_bytes()
        pairs.append(Pair(entry["label"] == "different", old, new, entry["options"]))
    return pairs


def errors(tool, pairs, *, differs):
    chosen = [pair for pair in pairs if pair.differs == differs]
    return f"{sum(tool(pair) != differs for pair in chosen)} of {len(chosen)}"


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_verdicts(manifest):
    pairs, fine = stored(manifest) + built(CASES), built(FINE_CASES)
    # The other tools have no masks, so they are measured only where none is needed.
    plain = [pair for pair in pairs if not pair.needs_option]
    print_heading("Tool", "Missed changes", "Missed fine changes", "False alarms")
    for name, tool in TOOLS.items():
        missed = errors(tool, plain, differs=True), errors(tool, fine, differs=True)
        print_row(name, *missed, errors(tool, plain + fine, differs=False))
    masked = [pair for pair in pairs if pair.needs_option]
    print_row(
        "pytest-pdfcmp, pairs that need an option",
        errors(with_approved_pdf, masked, differs=True),
        "",
        errors(with_approved_pdf, masked, differs=False),
    )


def print_causes():
    print_heading("Edit", "Tests", "Causes", "Hidden bugs")
    for trial in itertools.chain(statement_trials(), customer_trials()):
        causes, hidden = judge(trial)
        names = f" ({', '.join(hidden)})" if hidden else ""
        print_row(trial.name, len(trial.pairs), len(causes), f"{len(hidden)} of {len(trial.bugs)}{names}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", nargs="?", type=Path, default=PAIRS)
    parser.add_argument("--only", choices=["verdicts", "causes"], help="print just this table")
    arguments = parser.parse_args()
    if arguments.only != "causes":
        print_verdicts(arguments.manifest)
        print()
    if arguments.only != "verdicts":
        print_causes()


if __name__ == "__main__":
    main()
