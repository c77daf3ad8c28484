"""Changes to text and its style."""

from documents import drawn, flowed, writing

from cases.parts import LABEL, receipt, sheet, styled
from cases.registry import regression

regression(
    "digit on a till roll", lambda total: receipt(total=total), "128.40", "128.48", "[-128.40-]{+128.48+}"
)
regression(
    "digit in 4 pt on a label",
    lambda text: drawn(writing(text, x=8, y=30, size=4), size=LABEL),
    "Lot 6083",
    "Lot 6088",
    "6088",
)
regression("letter O for a zero", lambda text: sheet(styled(text)), "Code A0B", "Code AOB", "AOB")
regression(
    "hyphen lost inside a line",
    lambda text: sheet(styled(text)),
    "Please re-sign",
    "Please resign",
    "re-sign",
)
regression(
    "exponent dropped to the line",
    lambda text: flowed([text]),
    "10<super>3</super> litres",
    "103 litres",
    "10^3",
)
regression(
    "lone CJK glyph of a font not embedded",
    lambda text: sheet(styled(text, font="HeiseiMin-W3")),
    "円",
    "元",
    "元",
)
regression(
    "one letter turned red",
    lambda text: flowed([text]),
    "Overdue",
    '<font color="red">O</font>verdue',
    "#ff0000",
)
regression(
    "text made invisible",
    lambda mode: sheet(styled(before=lambda run: run.setTextRenderMode(mode))),
    0,
    3,
    "invisible",
)
regression(
    "text made translucent",
    lambda alpha: sheet(styled(before=lambda run: run.setFillAlpha(alpha))),
    1,
    0.8,
    "colour",
)
regression(
    "faked italic",
    lambda lean: sheet(styled(before=lambda run: run.setTextTransform(1, 0, lean, 1, 40, 400))),
    0,
    0.2,
    "slant",
)
regression(
    "letter spacing",
    lambda space: sheet(styled(before=lambda run: run.setCharSpace(space))),
    0,
    0.2,
    "spacing",
)
regression(
    "condensed text",
    lambda scale: sheet(styled(before=lambda run: run.setHorizScale(scale))),
    100,
    95,
    "width",
)
regression(
    "size up by a quarter point", lambda size: sheet(styled(size=size)), 12, 12.25, "12 pt -> 12.25 pt"
)
regression(
    "faked bold lost",
    lambda copies: sheet(*(writing("Overdue", x=40 + 0.35 * n, y=400) for n in range(copies))),
    2,
    1,
    "Overdue",
)
