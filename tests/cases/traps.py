"""An option excuses one change, and must not hide the other."""

from documents import flowed, prose, writing
from reportlab.lib.pagesizes import A5

from cases.parts import DATE, box, line, notice, sheet, styled
from cases.registry import regression
from pytest_pdfcmp import Region

regression(
    "masked date gone",
    lambda date: sheet(styled(f"Issued {date}")),
    "1 May 2026",
    "",
    "<ignored>",
    ignore_text=DATE,
)
regression(
    "masked date turned bold",
    lambda text: flowed([text]),
    "Due 1 May 2026",
    "Due <b>9 June 2026</b>",
    "Bold",
    ignore_text=DATE,
)
regression(
    "masked line moved down",
    lambda value: sheet(writing(f"Issued {value[0]}", y=value[1])),
    ("1 May 2026", 300),
    ("28 September 2026", 297),
    "3 pt down",
    ignore_text=DATE,
)
regression(
    "digit after a mask that re-wraps",
    lambda value: notice(value[0], amount=value[1]),
    ("1 May 2026", "418.20"),
    ("28 September 2026", "478.20"),
    "478.20",
    ignore_text=DATE,
)
regression(
    "word covered beside a longer mask",
    lambda value: sheet(styled(f"{value[0]} unpaid"), *value[1]),
    ("1 May 2026", []),
    ("28 September 2026", [box(146, 395, 60, 16, "#ffffff")]),
    "unpaid",
    ignore_text=DATE,
)
regression(
    "bold word in tolerated text",
    lambda value: flowed([f"{prose(0, 300)} {value[0]}", value[1]]),
    ("one", "Final"),
    ("two", "<b>Final</b>"),
    "Bold",
    text_tolerant=True,
)
regression(
    "rule lost just outside a region",
    lambda layers: sheet(box(), *layers),
    [line(0.5, y=297)],
    [],
    "rule removed",
    ignore_regions=Region(38, A5[1] - 361, 204, 62),
)

regression(
    "underline lost beside a longer mask",
    lambda text: flowed([text]),
    "Due 1 May 2026, <u>pay online</u>",
    "Due 28 September 2026, pay online",
    "rule removed",
    ignore_text=DATE,
)
regression(
    "highlight recoloured beside a longer mask",
    lambda value: flowed([f'Due {value[0]}, <font backColor="{value[1]}">unpaid</font>']),
    ("1 May 2026", "#ffee88"),
    ("28 September 2026", "#88eeff"),
    "#ffee88 -> #88eeff",
    ignore_text=DATE,
)
