"""The documents that the speed runs time: the same pages of 20 lines from each producer, and scans."""

import time

import pikepdf
from documents import drawn, prose, rewritten, scan, showing, together, writing
from producers import CHROMIUM, LIBREOFFICE, PANGO, converted, laid_out, printed, signed, typeset

PASSWORD = "open"


def variants(kind, pages):
    """The approved document, and what the timed assertions are given."""
    build = BUILDERS[kind]
    approved = build(sheets(pages))
    time.sleep(1.1)  # The dates in the next file must differ.
    return {
        "approved": approved,
        "unchanged": build(sheets(pages)),
        "one_changed": build(sheets(pages, changed=pages // 2)),
        "masked": build(sheets(pages, date="28 September 2026")),
    }


def sheets(pages, changed=None, date="1 May 2026"):
    """The lines of each page. The change brings a letter that no other page has, and so a new font subset."""
    return [
        [
            *(prose(f"{number} {line}", 8) for line in range(18)),
            f"Invoice total is {'1,284.50 USD' if number == changed else '1,204.50 EUR'} including tax",
            f"Printed {date}, page {number + 1}",
        ]
        for number in range(pages)
    ]


def reportlab(pages):
    return drawn(*(writing(*lines, step=30) for lines in pages))


def html(pages):
    style = "@page { size: A4; margin: 25mm } p { font: 11pt 'DejaVu Sans'; margin: 0 0 12pt }"
    starts = ["<p>", *['<p style="page-break-before: always">'] * (len(pages) - 1)]
    body = "".join(start + "<p>".join(lines) for start, lines in zip(starts, pages, strict=True))
    return f"<!doctype html><style>{style}</style>{body}"


def typst(pages):
    return typeset("\n#pagebreak()\n".join("\n\n".join(lines) for lines in pages))


def encrypted(pages):
    return rewritten(reportlab(pages), encryption=pikepdf.Encryption(user=PASSWORD, owner="own"))


def scans(pages):
    # Ten pictures in turn keep 1,000 pages quick to build; every page still decodes its own.
    pictures = [showing(scan(seed), quality=70) for seed in range(min(len(pages), 10))]
    stamped = showing(scan(len(pages) // 2 % 10, stamp=True), quality=70)
    return drawn(
        *(
            together(stamped if "USD" in lines[-2] else pictures[n % 10], writing(lines[-1], y=40))
            for n, lines in enumerate(pages)
        )
    )


BUILDERS = {
    "ReportLab": reportlab,
    "WeasyPrint": PANGO and (lambda pages: laid_out(html(pages))),
    "Chromium": CHROMIUM and (lambda pages: printed(html(pages))[0]),
    "Typst": typst,
    "LibreOffice": LIBREOFFICE and (lambda pages: converted(html(pages))[0]),
    "Encrypted": encrypted,
    "Signed": lambda pages: signed(reportlab(pages)),
    "Scans": scans,
}
KINDS = [kind for kind, build in BUILDERS.items() if build]
