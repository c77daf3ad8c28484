"""One invented report, as HTML and as Typst, with a switch for each change that the tests make to it."""

import base64
import io
from dataclasses import dataclass

import zxingcpp
from documents import prose
from PIL import Image, ImageDraw
from producers import typeset


def png(image):
    stored = io.BytesIO()
    image.save(stored, "PNG")
    return stored.getvalue()


def code_image(payload, kind="QRCode", scale=8):
    code = zxingcpp.create_barcode(payload, getattr(zxingcpp.BarcodeFormat, kind))
    drawn = memoryview(code.to_image(scale=scale))
    return Image.frombytes("L", drawn.shape[::-1], drawn.tobytes()).convert("RGB")


def logo_image(colour="#e08a2e"):
    image = Image.new("RGB", (480, 160), "white")
    draw = ImageDraw.Draw(image)
    draw.ellipse((10, 10, 150, 150), fill=colour)
    draw.text((170, 45), "Holm Ferry", fill="#203040", font_size=58)
    return image


@dataclass(frozen=True)
class Report:
    date: str = "1 May 2026"
    brand: str = "#0b5394"
    rule: str = "#cccccc"
    stripe: str = "#f2f2f2"
    extra_rows: int = 0
    extra_words: int = 0
    payload: str = "https://pay.example/r-3f2b?eur=1850.00"
    bars: tuple = (40, 55, 70, 62)
    has_logo: bool = True
    link: str = "https://holm.example/terms"

    @property
    def rows(self):
        rows = [(f"{1000 + n}", prose(n, 3), f"{n * 37 % 900 + 11}.50") for n in range(24)]
        return (
            rows[:3] + [(f"{1900 + n}", "Late berth fee", "40.00") for n in range(self.extra_rows)] + rows[3:]
        )

    @property
    def paragraphs(self):
        first, *rest = (prose(n, 60).capitalize() + "." for n in range(30, 34))
        return [f"{prose(77, self.extra_words)} {first}".strip(), *rest]

    def html(self):
        def picture(image, width):
            data = base64.b64encode(png(image)).decode()
            size = f'style="width: {width}px" width="{width}" height="{width * image.height // image.width}"'
            return f'<p><img {size} src="data:image/png;base64,{data}"></p>'

        rows = "".join(
            f'<tr style="background: {self.stripe if n % 2 else "none"}">'
            f'<td>{a}</td><td>{b}</td><td align="right">{c}</td></tr>'
            for n, (a, b, c) in enumerate(self.rows)
        )
        bars = "".join(
            f'<rect x="{20 + 50 * n}" y="{90 - height}" width="30" height="{height}" fill="#3d85c6"/>'
            for n, height in enumerate(self.bars)
        )
        first, *rest = (f"<p>{text}</p>" for text in self.paragraphs)
        return f"""<!doctype html><html lang="en"><meta charset="utf-8"><style>
            @page {{ size: A5; margin: 14mm }} body {{ font: 9pt "DejaVu Sans", sans-serif }}
            h2 {{ border-bottom: 1px solid {self.brand} }} table {{ border-collapse: collapse }}
            .items {{ width: 100% }} .items td {{ border-bottom: 1px solid {self.rule}; padding: 3px }}
            .dates td {{ border: 1px solid #999999; padding: 3px 6px }}
            .badge {{ background: #ffee88; border-radius: 4px; padding: 2px 8px }}</style>
            {picture(logo_image(), 120) if self.has_logo else ""}
            <table class="dates"><tr><td>Issued</td><td>Terms</td><td>Berth</td></tr>
            <tr><td>{self.date}</td><td>Net 30</td><td>North 4</td></tr></table>
            <p><span class="badge">Due {self.date}</span></p>
            <h2>Charges</h2>{first}
            <table class="items" width="100%"><thead><tr style="background: {self.brand}; color: #ffffff">
            <th align="left">No</th><th align="left">Item</th><th align="right">Amount</th>
            </tr></thead>{rows}</table>
            <p>Scan the code, or <a href="{self.link}">read the terms</a>.</p>
            {picture(code_image(self.payload), 80) if self.payload else ""}
            <h2>Crossings</h2>{rest[0]}
            <svg width="240" height="100">{bars}<path d="M5 5V90H235" fill="none" stroke="#000"/></svg>
            {"".join(rest[1:])}</html>"""

    def typst(self):
        rows = ",\n".join(f"[{a}], [{b}], [{c}]" for a, b, c in self.rows)
        bars = "\n".join(
            f'place(bottom, dx: {15 + 38 * n}pt, rect(width: 22pt, height: {height}pt, fill: rgb("#3d85c6")))'
            for n, height in enumerate(self.bars)
        )
        first, *rest = self.paragraphs
        source = f"""#set page(paper: "a5", margin: 14mm, numbering: "1 of 1")
#set text(size: 9pt)
{'#image("logo.png", width: 90pt)' if self.has_logo else ""}

#table(columns: 3, stroke: 0.5pt + gray, [Issued], [Terms], [Berth], [{self.date}], [Net 30], [North 4])
#box(fill: rgb("#ffee88"), radius: 3pt, inset: 4pt)[Due {self.date}]

= Charges
#line(length: 100%, stroke: rgb("{self.brand}"))
{first}

#table(columns: (auto, 1fr, auto), stroke: (x, y) => (bottom: 0.5pt + rgb("{self.rule}")),
  fill: (x, y) => if y == 0 {{ rgb("{self.brand}") }} else if calc.even(y) {{ rgb("{self.stripe}") }},
  table.header(..([No], [Item], [Amount]).map(word => text(white, word))), {rows})
Scan the code, or #link("{self.link}", underline[read the terms]).

{'#image("code.png", width: 60pt)' if self.payload else ""}

= Crossings
{rest[0]}

#block(width: 180pt, height: 75pt, stroke: (left: 0.5pt, bottom: 0.5pt), breakable: false, {{ {bars} }})

{(chr(10) * 2).join(rest[1:])}"""
        files = {"logo.png": png(logo_image()), "code.png": png(code_image(self.payload or "none"))}
        return typeset(source, files)
