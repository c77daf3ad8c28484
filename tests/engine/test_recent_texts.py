"""The text that a worker read for a trial serves for the page's entry, and changes nothing in it."""

import pytest
from documents import drawn, text_page
from helpers import snapshot_of

from pytest_pdfcmp._engine.comparing import check_documents
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._engine.workers import WORKERS
from pytest_pdfcmp._model.options import Options


@pytest.mark.parametrize("options", [{}, {"ignore_text": [r"555 \d+"]}])
def test_a_failed_comparison_does_not_alter_a_later_snapshot(options):
    old, new = drawn(text_page(1, footer="Tel 555 0100")), drawn(text_page(1, footer="Tel 555 0199"))
    WORKERS.stop()
    fresh = snapshot_of(new, **options)
    with spooled(old) as before, spooled(new) as after:
        assert not check_documents(Reader(before, Options()), Reader(after, Options())).matches
    assert snapshot_of(new, **options) == fresh
