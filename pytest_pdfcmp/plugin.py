"""The pytest entry point. Nothing heavy is imported, and no process started, until the fixture is used."""

import sys
from typing import Any

import pytest
import syrupy

from pytest_pdfcmp._api import AssertPdfMatches
from pytest_pdfcmp._model.files import refuse_fake_files
from pytest_pdfcmp._pytest import settings, store
from pytest_pdfcmp._pytest.reporting import Reporting
from pytest_pdfcmp._pytest.running import Running
from pytest_pdfcmp._pytest.unused import UnusedSnapshots
from pytest_pdfcmp._report.spool import Spool

_HOOKS = pytest.StashKey[tuple[Running, UnusedSnapshots]]()

# syrupy's fixture under a name of ours, since a project may have a `snapshot` of its own.
_pdfcmp_snapshot = syrupy.snapshot


def pytest_addoption(parser: pytest.Parser) -> None:
    settings.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config.option, "update_snapshots"):  # syrupy is switched off.
        return
    config.stash[settings.DEFAULTS] = settings.read_defaults(config)
    store.hide_from_other_extensions(config)
    spool, unused = Spool(), UnusedSnapshots(config)
    running = Running(config, spool)
    config.stash[_HOOKS] = running, unused
    config.add_cleanup(spool.close)
    for hooks in (running, unused, Reporting(config, spool, unused)):
        config.pluginmanager.register(hooks)


def pytest_unconfigure() -> None:
    if workers := sys.modules.get("pytest_pdfcmp._engine.workers"):
        workers.WORKERS.stop()


@pytest.fixture
def assert_pdf_matches(request: pytest.FixtureRequest, _pdfcmp_snapshot: Any) -> AssertPdfMatches:
    """Assert that a PDF (a path, bytes or a binary file) matches its snapshot.

    Run ``pytest --snapshot-update`` to approve a new or changed PDF::

        def test_invoice(assert_pdf_matches):
            assert_pdf_matches(build_invoice(), ignore_text=r"INV-[0-9]+")

    name
        Tells several PDFs in one test apart.
    ignore_text
        Regexes for text that may change, such as dates.
    ignore_regions
        ``Region(x, y, width, height, page)``, in points from the top left.
    only_regions
        Compare nothing outside these. ``Region.mm`` takes millimetres.
    pages
        The pages to keep, such as ``1``, ``-1`` for the last, or ``"2-"``.
    checks
        What to compare, such as ``["text", "links"]``. All but metadata by default.
    position_tolerance
        How far words and marks may lie from their place, in points.
    text_tolerant, threshold
        Let changed text pass while its similarity is at least the threshold.
    forbid
        Kinds of problem, such as ``"placeholder"`` or ``"all"``, that fail and are never approved.
    password
        Opens an encrypted PDF.

    A mismatch raises ``PdfMismatch``, whose ``comparison`` lists the changes.
    A PDF that has no snapshot yet fails the test at its end, so that one run shows them all.
    """
    __tracebackhide__ = True
    refuse_fake_files()
    from pytest_pdfcmp._pytest.assertion import PdfAssertion

    running, unused = request.config.stash[_HOOKS]
    item = request.node
    assertion = PdfAssertion(
        item,
        store.Store(_pdfcmp_snapshot),
        unused=unused,
        can_fail_later=lambda: running.is_in_progress(item),
    )
    running.assertions[item.nodeid] = assertion
    return assertion
