"""The pytest entry point. Nothing heavy is imported, and no process started, until the fixture is used."""

import sys
from typing import Any

import pytest

from pytest_pdfcmp._api import AssertPdfMatches
from pytest_pdfcmp._pytest import settings, store
from pytest_pdfcmp._pytest.reporting import Reporting
from pytest_pdfcmp._pytest.unused import UnusedSnapshots

_HOOKS = pytest.StashKey[tuple[Reporting, UnusedSnapshots]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    settings.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config.option, "update_snapshots"):  # syrupy is switched off.
        return
    config.stash[settings.DEFAULTS] = settings.read_defaults(config)
    store.hide_from_other_extensions(config)
    config.stash[_HOOKS] = Reporting(config), UnusedSnapshots(config)
    for hooks in config.stash[_HOOKS]:
        config.pluginmanager.register(hooks)


def pytest_unconfigure() -> None:
    if workers := sys.modules.get("pytest_pdfcmp._engine.workers"):
        workers.WORKERS.stop()


@pytest.fixture
def assert_pdf_matches(request: pytest.FixtureRequest, snapshot: Any) -> AssertPdfMatches:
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
    pages
        The page numbers to keep, from 1.
    checks
        Any of text, style, layout, graphics, links, fields, annotations,
        bookmarks, attachments and metadata. All but metadata by default.
    text_tolerant, threshold
        Let changed text pass while its similarity is at least the threshold.
    password
        Opens an encrypted PDF.

    A mismatch raises ``PdfMismatch``, whose ``comparison`` lists the changes.
    """
    from pytest_pdfcmp._pytest.assertion import PdfAssertion

    reporting, unused = request.config.stash[_HOOKS]
    assertion = PdfAssertion(request.node, store.Store(snapshot), unused.used)
    reporting.running[request.node.nodeid] = assertion
    return assertion
