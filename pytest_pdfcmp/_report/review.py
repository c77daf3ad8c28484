"""`pdfcmp review`: steps through a report's causes in the terminal."""

import sys
import webbrowser
from collections.abc import Sequence

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.escaping import counted, printable, shortened
from pytest_pdfcmp._report.accepting import Acceptor, refusal_of, refuse
from pytest_pdfcmp._report.cause_line import cause_line
from pytest_pdfcmp._report.choosing import Report, cause_ids, read_report
from pytest_pdfcmp._report.commands import command
from pytest_pdfcmp._report.folder import INDEX, locked, update_report
from pytest_pdfcmp._report.lines import MAX_LINE
from pytest_pdfcmp._report.records import Json, causes_across
from pytest_pdfcmp._report.spool import Spool

MAX_NAMED_TESTS, MAX_OWN_LINES = 5, 3
PROMPT = "[a]ccept, [r]eject, [s]kip, [o]pen in the browser, [q]uit? "


def review(acceptor: Acceptor) -> bool:
    """Tell whether all that was accepted could be written. A failure needs all its causes accepted."""
    folder = acceptor.folder
    with locked(folder):
        shown = read_report(folder)
        failures = [failure for failure in shown.failures if not acceptor.is_in_place(failure, shown)]
    for failure in failures:
        if not failure.get("new_snapshot"):
            print(printable(f"{failure['test']} cannot be accepted: {refusal_of(failure)}"))
    failures = [failure for failure in failures if failure.get("new_snapshot")]
    causes = causes_across(failures)
    flags = [] if acceptor.dirname == "__snapshots__" else [f"--snapshot-dirname={acceptor.dirname}"]
    if not causes:
        print("Nothing is left to review.")
        return True
    if not (sys.stdin and sys.stdin.isatty()):
        for cause in causes:
            print(printable(f"{cause['id']}  {_count(cause)}  {cause_line(cause, in_full=True)}"))
        accept = command("pdfcmp", "accept", str(folder), *flags, "--cause", "ID")
        raise PdfcmpError(f"review needs a terminal. Look at {folder / INDEX}, then run: {accept}")

    answers: dict[str, str] = {}
    rejected: set[str] = set()
    for number, cause in enumerate(causes, 1):
        if rejected.issuperset(cause["failures"]):
            continue
        _show(cause, f"{number} of {len(causes)}", [f for f in failures if f["id"] not in rejected])
        if (answer := _ask(f"{(folder / INDEX).resolve().as_uri()}#cause-{cause['id']}")) == "q":
            break
        answers[cause["id"]] = answer
        if answer == "r":
            rejected.update(cause["failures"])
    chosen = []
    for failure in failures:
        if {answers.get(key, "s") for key in cause_ids(failure)} == {"a"}:
            chosen.append(failure)
    print()
    if rejected:
        # They leave the report, so that no later `pdfcmp accept` takes them in.
        update_report(folder, [], Spool(), is_outdated=lambda failure: failure["id"] in rejected, flags=flags)
    accepted = _accept_as_shown(acceptor, chosen, shown) if chosen else []
    left = len(failures) - len(accepted) - len(rejected)
    print(f"{counted(len(accepted), 'snapshot')} accepted, {len(rejected)} rejected, {left} left for later.")
    return len(accepted) == len(chosen)


def _accept_as_shown(acceptor: Acceptor, chosen: Sequence[Json], shown: Report) -> list[Json]:
    """A test run may have ended meanwhile: holding the lock at the prompt would stall them all."""
    with locked(acceptor.folder):
        report = read_report(acceptor.folder)
        contents = {failure["id"]: report.content_of(failure) for failure in report.failures}
        unchanged = []
        for failure in chosen:
            if contents.get(failure["id"]) == shown.content_of(failure):
                unchanged.append(failure)
            else:
                refuse(failure, "a later run has replaced what was shown; review it again")
        return acceptor.accept_all(unchanged, report)


def _count(cause: Json) -> str:
    return counted(len(cause["failures"]), "snapshot")


def _show(cause: Json, position: str, failures: Sequence[Json]) -> None:
    having = [failure for failure in failures if failure["id"] in cause["failures"]]
    heading = f"Cause {position}, in {counted(len(having), 'snapshot')}"
    print(f"\n{heading}\n    {printable(cause_line(cause, in_full=True))}")
    for failure in having[:MAX_NAMED_TESTS]:
        others = len(failure["causes"]) - 1
        print(
            f"  {printable(failure['test'])}"
            + (f" (with {counted(others, 'other cause')})" if others else "")
        )
        for line in _own_lines(cause, failure):
            print(f"      {printable(line)}")
    if having[MAX_NAMED_TESTS:]:
        print(f"  and {len(having) - MAX_NAMED_TESTS} more")
    if troubled := [failure["test"] for failure in having if failure.get("problems")]:
        print(
            f"  New problems in {printable(', '.join(troubled[:MAX_NAMED_TESTS]))};"
            " open the report to see them."
        )


def _own_lines(cause: Json, failure: Json) -> list[str]:
    """The test's own values, which accepting the cause approves though its text does not give them."""
    own = next(own for own in failure["causes"] if own["id"] == cause["id"])
    lines = [line for line in own.get("lines", ()) if line != cause["text"]]
    shown = [shortened(line, MAX_LINE) for line in lines[:MAX_OWN_LINES]]
    if shown != lines:
        shown.append(f"... {counted(own['count'], 'change')} in all, which the browser shows")
    return shown


def _ask(address: str) -> str:
    while True:
        try:
            answer = input(PROMPT).strip().lower()[:1]
        except EOFError:
            return "q"
        if answer == "o":
            print(
                f"Opened {address}" if webbrowser.open(address) else f"No browser was found; open {address}"
            )
        elif answer and answer in "arsq":
            return answer
