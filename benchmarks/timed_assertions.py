"""The test module that `speed.py` copies beside its documents. Each run times one assertion."""

import contextlib
import json
import os
import time
from pathlib import Path

from pytest_pdfcmp import PdfMismatch

OPTIONS = {"ignore_text": r"\d+ [A-Z][a-z]+ 2026", "password": "open"}


def test_timed(assert_pdf_matches):
    variant = os.environ["VARIANT"]
    # Another document starts the workers, so that nothing of the timed one is in their caches.
    with contextlib.suppress(PdfMismatch):
        assert_pdf_matches("warm.pdf" if variant == "approved" else "warm_changed.pdf", name="warm")

    start, matches = time.perf_counter(), True
    try:
        assert_pdf_matches(f"{variant}.pdf", name="timed", **OPTIONS)
    except PdfMismatch:
        matches = False
    seconds = time.perf_counter() - start
    assert matches == (variant != "one_changed")
    Path("figures.json").write_text(json.dumps({"seconds": seconds}))
