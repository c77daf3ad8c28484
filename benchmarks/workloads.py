"""The documents that the speed run times."""

import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

from documents import drawn, prose, scan, showing, text_page, together

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def available_kinds():
    return ["text", *(["table"] if CHROMIUM else []), "scan"]


def variants(kind, pages):
    """The approved document, and what the timed assertions are given."""
    build = {"text": text, "table": table, "scan": scans}[kind]
    return {
        "approved": build(pages, (), "1 May 2026"),
        "unchanged": build(pages, (), "1 May 2026"),
        "one_changed": build(pages, {pages // 2}, "1 May 2026"),
        "all_read": build(pages, (), "28 September 2026"),
        "all_changed": build(pages, range(pages), "1 May 2026"),
    }


def total(page, changed):
    return "1,284.50" if page in changed else "1,204.50"


def text(pages, changed, date):
    return drawn(*(text_page(n, total(n, changed), f"Printed {date}, page {n + 1}") for n in range(pages)))


def scans(pages, changed, date):
    # Ten pictures in turn keep 1,000 pages quick to build; every page still decodes its own.
    sheets = {
        (n, stamp): showing(scan(n, stamp=stamp), quality=70)
        for n in range(min(pages, 10))
        for stamp in (False, True)
    }

    def footer(number):
        return lambda canvas: canvas.drawCentredString(297, 40, f"Printed {date}, page {number + 1}")

    return drawn(*(together(sheets[n % 10, n in changed], footer(n)) for n in range(pages)))


def table(pages, changed, date):
    def sheet(number):
        amounts = random.Random(number)
        rows = "".join(
            f"<tr><td>T{number:04}{row:02}<td>{prose(f'{number} {row}', 3)}"
            + "".join(f"<td align=right>{amounts.uniform(1, 9999):,.2f}" for _ in range(4))
            for row in range(42)
        )
        footer = f"<p>Total {total(number, changed)}<p align=center>Printed {date}, page {number + 1}"
        return f"<section><table>{rows}</table>{footer}</section>"

    style = """@page { size: A4; margin: 14mm } body { font: 8pt sans-serif } section { break-after: page }
        table { width: 100%; border-collapse: collapse } td { border: 1px solid #ccc; padding: 1px 4px }"""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page, pdf = Path(folder, "table.html"), Path(folder, "table.pdf")
        page.write_text(f"<style>{style}</style>{''.join(map(sheet, range(pages)))}")
        flags = [
            "--headless",
            "--disable-gpu",
            "--no-pdf-header-footer",
            "--disable-pdf-tagging",
            "--no-first-run",
        ]
        flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command = [
            CHROMIUM,
            *flags,
            f"--user-data-dir={folder}/profile",
            f"--print-to-pdf={pdf}",
            page.as_uri(),
        ]
        subprocess.run(command, capture_output=True, check=True)
        return pdf.read_bytes()
