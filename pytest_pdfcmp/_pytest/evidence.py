"""Turns a failed assertion into report data, in the process that ran the test."""

import base64
import hashlib
import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._pytest.assertion import Mismatch, approved_reader
from pytest_pdfcmp._pytest.settings import report_folder
from pytest_pdfcmp._report.commands import command
from pytest_pdfcmp._report.folder import FILES
from pytest_pdfcmp._report.html import render_section
from pytest_pdfcmp._report.records import Failure, comparison_json
from pytest_pdfcmp._report.views import MAX_PICTURED_PAGES, page_views

# Once a process has pictured this many pages, each further failure shows only its worst page.
MAX_PICTURED_PAGES_PER_RUN = 300

_PICTURED = pytest.StashKey[int]()


def failure_record(item: pytest.Item, mismatch: Mismatch) -> Failure:
    config, comparison = item.config, mismatch.check.comparison
    snapshot = _relative(mismatch.path, config.rootpath)
    name = re.sub(r"[^\w-]+", "-", mismatch.path.stem, flags=re.ASCII)[:40].strip("-")
    key = f"{name}-{hashlib.sha256(os.fsencode(snapshot)).hexdigest()[:8]}"
    most = max(1, min(MAX_PICTURED_PAGES, MAX_PICTURED_PAGES_PER_RUN - config.stash.get(_PICTURED, 0)))
    with ExitStack() as stack:
        expected = approved_reader(config, mismatch.path, mismatch.check.old, mismatch.reader, stack)
        try:
            views = page_views(mismatch.check, mismatch.reader, expected, most)
        except PdfcmpError:
            views = page_views(mismatch.check, mismatch.reader, None, 0)
    config.stash[_PICTURED] = config.stash.get(_PICTURED, 0) + min(most, len(views))
    folder = _relative(report_folder(config), config.invocation_params.dir)
    commands = [command("pdfcmp", "accept", folder, "--only", key), mismatch.rerun] * bool(
        mismatch.new_snapshot
    )
    return Failure(
        id=key,
        test=item.nodeid,
        module=_relative(item.path, config.rootpath),
        snapshot=snapshot,
        snapshot_digest=mismatch.stored_digest,
        message=str(mismatch.error),
        colored=mismatch.colored,
        comparison=comparison_json(comparison),
        html=render_section(
            key, item.nodeid, mismatch.subject, comparison, views, commands, f"{FILES}/{key}.pdf"
        ),
        pdf=base64.b64encode(mismatch.reader.source.path.read_bytes()).decode(),
        new_snapshot=base64.b64encode(mismatch.new_snapshot).decode(),
    )


def _relative(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
