"""The `pdfcmp` command."""

import argparse
import io
import json
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path

from pytest_pdfcmp._diff import output
from pytest_pdfcmp._diff.changeset import Changeset
from pytest_pdfcmp._diff.folders import compare_folders
from pytest_pdfcmp._diff.revisions import compare_revisions
from pytest_pdfcmp._engine.comparing import check_documents, check_until_first_change
from pytest_pdfcmp._engine.git import repository_at
from pytest_pdfcmp._engine.problems import with_forbidden
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._engine.workers import WORKERS
from pytest_pdfcmp._model.checks import CHECKS
from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.escaping import counted, printable
from pytest_pdfcmp._model.files import SNAPSHOT_SUFFIX, write_atomically
from pytest_pdfcmp._model.options import OptionArguments, Options, parse_regions
from pytest_pdfcmp._report.accepting import Acceptor
from pytest_pdfcmp._report.choosing import chosen_failures, read_report, ticked_failures
from pytest_pdfcmp._report.folder import locked
from pytest_pdfcmp._report.lines import Manner
from pytest_pdfcmp._report.message import format_message
from pytest_pdfcmp._report.page_text import text_json, text_lines
from pytest_pdfcmp._report.progress import ProgressLine
from pytest_pdfcmp._report.records import GENERATOR, REPORT_FORMAT, comparison_json
from pytest_pdfcmp._report.review import review
from pytest_pdfcmp._report.spool import Spool
from pytest_pdfcmp._report.wording import worded

SAME, DIFFERENT, TROUBLE, INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the `pdfcmp` command, and give its exit status."""
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status: int = options.run(options)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # Python flushes once more as it exits, which would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (PdfcmpError, OSError) as error:
        print(f"pdfcmp: {printable(str(error))}", file=sys.stderr)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        traceback.print_exc()  # Python's own status, 1, would read as "different".
    finally:
        WORKERS.stop()
    return TROUBLE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pdfcmp",
        description="Compare PDFs, folders or git revisions; print text; review and accept changes.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version(GENERATOR)}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    reading = argparse.ArgumentParser(add_help=False)
    add = reading.add_argument
    add(
        "--ignore-text", action="append", default=[], metavar="REGEX", help="text that may change; repeatable"
    )
    add(
        "--ignore-region",
        "--ignore-regions",
        action="append",
        default=[],
        metavar="X,Y,W,H[,PAGE]",
        help="an area that may change, in points from the top left; repeatable",
    )
    add(
        "--only-region",
        "--only-regions",
        action="append",
        default=[],
        metavar="X,Y,W,H[,PAGE]",
        help="leave out all that lies outside this area; repeatable",
    )
    add("--pages", metavar="LIST", help="the pages to keep, such as 1,3-5,8- or -1 for the last")
    add("--password", help="opens an encrypted file")

    showing = argparse.ArgumentParser(add_help=False)
    showing.add_argument("-v", "--verbose", action="count", default=0, help="print every change in full")
    showing.add_argument("--html", type=Path, metavar="FILE", help="write the report with pictures")
    add = showing.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON")
    add("--markdown", action="store_true", help="print a comment for a pull request")
    statuses = "Exits 0 for same, 1 for different, 2 for trouble."

    diff = commands.add_parser(
        "diff", parents=[showing], help="compare the approved PDFs of two git revisions", epilog=statuses
    )
    add = diff.add_argument
    add(
        "revisions",
        nargs="*",
        metavar="REVISION",
        help="as for git diff (default: HEAD and the working tree)",
    )
    add("--staged", "--cached", action="store_true", help="take the index in place of the working tree")
    add("--password", action="append", default=[], help="opens encrypted PDFs; repeatable")
    diff.set_defaults(run=_diff)

    compare = commands.add_parser(
        "compare",
        parents=[reading, showing],
        help="compare two PDFs, or two folders of PDFs",
        epilog=statuses,
    )
    add = compare.add_argument
    add("old", metavar="OLD")
    add("new", metavar="NEW")
    add(
        "--checks",
        action="append",
        metavar="LIST",
        help=f"any of {', '.join(CHECKS)} (default: all but metadata)",
    )
    add("--text-tolerant", action="store_true", help="let changed text pass while it is similar enough")
    add("--threshold", type=float, help="the similarity that --text-tolerant needs (default: 0.95)")
    add(
        "--position-tolerance",
        type=float,
        metavar="POINTS",
        help="how far words and marks may lie from their place (default: 0.5)",
    )
    add("--forbid", action="append", metavar="LIST", help="kinds of problem that NEW may not have, or all")
    add("--fail-fast", action="store_true", help="stop at the first changed page")
    compare.set_defaults(run=_compare)

    text = commands.add_parser("text", parents=[reading], help="print a PDF's rebuilt text")
    text.add_argument("file", metavar="FILE")
    text.add_argument("--json", action="store_true", help="print JSON")
    text.set_defaults(run=_text)

    reported = argparse.ArgumentParser(add_help=False)
    reported.add_argument("report", type=Path, nargs="?", default=Path("pdfcmp-report"), metavar="REPORT_DIR")
    reported.add_argument(
        "--snapshot-dirname", default="__snapshots__", metavar="NAME", help="as given to pytest"
    )

    accepting = commands.add_parser(
        "accept", parents=[reported], help="put a report's new snapshots in place"
    )
    add = partial(accepting.add_argument, action="append", default=[])
    add("--only", metavar="TEST", help="a test's id or a part of it; repeatable")
    add("--cause", metavar="ID", help="accept the failures that have only these causes; repeatable")
    add(
        "--except",
        dest="excepted",
        metavar="TEXT",
        help="leave out a test, or those with a cause; repeatable",
    )
    add("--ticked", metavar="CODE", help="the tests that were ticked in the report, which writes the code")
    accepting.set_defaults(run=_accept)

    reviewing = commands.add_parser("review", parents=[reported], help="step through a report's causes")
    reviewing.set_defaults(run=_review)
    return parser


def _reading_options(given: argparse.Namespace) -> Options:
    arguments: OptionArguments = {
        "ignore_text": given.ignore_text,
        "ignore_regions": parse_regions("ignore_regions", given.ignore_region),
        "only_regions": parse_regions("only_regions", given.only_region),
        "pages": given.pages,
        "password": given.password,
    }
    return Options().updated(arguments)


def _compare(given: argparse.Namespace) -> int:
    checks, forbid = (
        names and " ".join(names).replace(",", " ").split() for names in (given.checks, given.forbid)
    )
    options = _reading_options(given).updated(
        {
            "checks": checks,
            "forbid": forbid,
            "text_tolerant": given.text_tolerant,
            "threshold": given.threshold,
            "position_tolerance": given.position_tolerance,
        }
    )
    folders = Path(given.old), Path(given.new)
    if all(map(Path.is_dir, folders)):
        changeset = _changeset(given, "PDF")
        with ProgressLine() as progress:
            compare_folders(*folders, options, changeset, progress, fail_fast=given.fail_fast)
        return _show(changeset, given)
    with spooled(given.old) as before, spooled(given.new) as after:
        if given.html and given.html.exists() and any(map(given.html.samefile, (given.old, given.new))):
            raise PdfcmpError(f"--html would overwrite {given.html}, which is being compared.")
        old, new = Reader(before, options, ProgressLine()), Reader(after, options, ProgressLine())
        comparison = worded(
            with_forbidden((check_until_first_change if given.fail_fast else check_documents)(old, new), new)
        )
        subject = f"{after.label} {'matches' if comparison.matches else 'differs from'} {before.label}"
        if given.html:
            from pytest_pdfcmp._report.html import standalone_report

            write_atomically(given.html, standalone_report(subject, comparison, old, new))
    if given.json:
        print(json.dumps({"generator": GENERATOR, "format": REPORT_FORMAT} | comparison_json(comparison)))
    elif given.markdown:
        changeset = Changeset("PDF", Manner())
        changeset.add_comparison(after.label, comparison, old, new)
        print(output.markdown(changeset))
    else:
        print("\n".join(format_message(comparison, subject, _manner(given))))
        if unread := sum(page.status == "unread" for page in comparison.pages):
            print(f"\nStopped at the first change; {counted(unread, 'page')} not compared.")
    return SAME if comparison.matches else DIFFERENT


def _diff(given: argparse.Namespace) -> int:
    changeset = _changeset(given, "snapshot")
    with repository_at(Path.cwd()) as repository, ProgressLine() as progress:
        revisions = repository.revisions(given.revisions, staged=given.staged)
        compare_revisions(repository, revisions, given.password, changeset, progress)
    return _show(changeset, given)


def _manner(given: argparse.Namespace) -> Manner:
    is_for_people = sys.stdout.isatty() and not (given.json or given.markdown)
    return Manner(color=is_for_people and not os.environ.get("NO_COLOR"), in_full=given.verbose > 0)


def _changeset(given: argparse.Namespace, noun: str) -> Changeset:
    if given.html and given.html.suffix.lower() in (".pdf", SNAPSHOT_SUFFIX):
        raise PdfcmpError(
            f"--html takes the name of a page to write, such as changes.html, not {given.html}."
        )
    return Changeset(noun, _manner(given), Spool() if given.html else None, has_details=given.json)


def _show(changeset: Changeset, given: argparse.Namespace) -> int:
    if changeset.pictures:
        with closing(changeset.pictures):
            write_atomically(given.html, output.html_page(changeset))
    if given.json:
        print(json.dumps(output.json_value(changeset)))
    elif given.markdown:
        print(output.markdown(changeset))
    else:
        print("\n".join(output.text_lines(changeset)))
    for line in output.trouble_lines(changeset):
        print(f"pdfcmp: {line}", file=sys.stderr)
    return TROUBLE if changeset.troubles else DIFFERENT if changeset.has_differences else SAME


def _text(given: argparse.Namespace) -> int:
    with spooled(given.file) as source:
        snapshot = Reader(source, _reading_options(given), ProgressLine()).snapshot()
    print(json.dumps(text_json(snapshot)) if given.json else "\n".join(text_lines(snapshot)))
    return SAME


def _accept(given: argparse.Namespace) -> int:
    with locked(given.report):
        report = read_report(given.report)
        ticked = []
        for code in given.ticked:
            ticked += [failure["id"] for failure in ticked_failures(report.failures, code)]
        chosen, held_back = chosen_failures(
            report.failures, only=[*given.only, *ticked], causes=given.cause, excepted=given.excepted
        )
        accepted = Acceptor(given.report, Path.cwd(), given.snapshot_dirname).accept_all(chosen, report)
    for failure, others in held_back:
        print(printable(f"left {failure['snapshot']}: it also has {', '.join(others)}"))
    return SAME if len(accepted) == len(chosen) else TROUBLE


def _review(given: argparse.Namespace) -> int:
    return SAME if review(Acceptor(given.report, Path.cwd(), given.snapshot_dirname)) else TROUBLE
