"""What a mask or a choice of checks excuses."""

from documents import flowed, prose, together

from cases.parts import DATE, aligned, form, links, notice, sheet
from cases.registry import harmless

harmless(
    "longer mask in left-aligned text",
    aligned("drawString"),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "longer mask in centred text",
    aligned("drawCentredString"),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "longer mask in right-aligned text",
    aligned("drawRightString"),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "longer mask in justified text",
    lambda date: notice(date, alignment=4),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "mask that wraps at a line end",
    lambda date: notice(date, before=prose(7, 4) + " "),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "mask that adds a line",
    lambda code: notice(code),
    "ID-1",
    "ID-" + "1234 " * 14 + "9",
    ignore_text=r"ID-[\d ]*\d",
)
harmless(
    "masked name in a slanted watermark",
    lambda name: sheet(
        together(lambda canvas: (canvas.rotate(40), canvas.drawString(200, 100, f"Copy for {name}")))
    ),
    "user7",
    "user1042",
    ignore_text=r"user\d+",
)
harmless(
    "underlined link beside a longer mask",
    lambda date: flowed([f'Due {date}, <a href="https://pay.example"><u>pay online</u></a>']),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "underlined mask",
    lambda date: flowed([f"Due <u>{date}</u> at noon"]),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "masked field value",
    lambda value: form("textfield", value=value),
    "1 May 2026",
    "28 September 2026",
    ignore_text=DATE,
)
harmless(
    "masked id in a link",
    lambda number: links([f"https://pay.example/INV-{number}"]),
    7,
    1042,
    ignore_text=r"INV-\d+",
)
harmless(
    "re-wrapped, with only text checked",
    lambda margin: flowed([prose(0, 90)], margin=margin),
    72,
    110,
    checks="text",
)
