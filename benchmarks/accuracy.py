"""Counts missed changes and false alarms: python -m benchmarks.accuracy [MANIFEST]"""

import argparse
from pathlib import Path

from cases import CASES
from helpers import check, snapshot_of
from labelled import PAIRS, load_pairs

from benchmarks import rivals
from pytest_pdfcmp import compare


def differs_by(snapshot):
    return lambda old, new, options: (
        snapshot(old, options.get("password")) != snapshot(new, options.get("password"))
    )


TOOLS = {
    "pytest-pdfcmp": lambda old, new, options: not compare(old, new, **options).matches,
    "pytest-pdfcmp, signatures alone": lambda old, new, options: (
        not check(snapshot_of(old, **options), new, **options).matches
    ),
    **{name: differs_by(snapshot) for name, snapshot in rivals.SNAPSHOTS.items()},
}


def tally(tool, pairs):
    wrong = [differs for differs, old, new, options in pairs if tool(old, new, options) != differs]
    changed = sum(differs for differs, *_ in pairs)
    return f"{wrong.count(True)} of {changed} | {wrong.count(False)} of {len(pairs) - changed}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", nargs="?", type=Path, default=PAIRS)
    labelled = [
        (
            pair["label"] == "different",
            pair["before"].read_bytes(),
            pair["after"].read_bytes(),
            pair["options"],
        )
        for pair in load_pairs(parser.parse_args().manifest)
    ]
    pairs = labelled + [(case.differs, *case.build(), case.options) for case in CASES]
    # The other tools have no masks, so they are measured only where none is needed.
    plain = [pair for pair in pairs if pair[-1].keys() <= {"password"}]
    with_options = [pair for pair in pairs if pair[-1].keys() - {"password"}]
    print("| Tool | Missed changes | False alarms |\n| --- | --- | --- |")
    for name, tool in TOOLS.items():
        print(f"| {name} | {tally(tool, plain)} |", flush=True)
    print(f"| pytest-pdfcmp, pairs that need an option | {tally(TOOLS['pytest-pdfcmp'], with_options)} |")


if __name__ == "__main__":
    main()
