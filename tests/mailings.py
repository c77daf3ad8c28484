"""The documents that the recipes read, by Typst or WeasyPrint. Their arguments make them wrong."""

import base64
from functools import cache

from business import code_image, png
from documents import rewritten
from producers import laid_out, typeset

A4 = "<style>@page { size: A4; margin: 25mm; @bottom-right { content: 'Page ' counter(page) } }</style>"

XML = """<rsm:CrossIndustryInvoice xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100"
  xmlns:ram="urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100">
<rsm:SupplyChainTradeTransaction><ram:ApplicableHeaderTradeSettlement>
<ram:SpecifiedTradeSettlementHeaderMonetarySummation><ram:DuePayableAmount>{}</ram:DuePayableAmount>
</ram:SpecifiedTradeSettlementHeaderMonetarySummation>
</ram:ApplicableHeaderTradeSettlement></rsm:SupplyChainTradeTransaction></rsm:CrossIndustryInvoice>"""


@cache
def build_letter(producer="Typst", left=25, top=63):
    """`left` and `top` place the address, in millimetres."""
    blocks = [
        (25, 47, ["Holm Ferry, Kai 4, 24103 Kiel"]),
        (left, top, ["Erika Muster", "Hafenweg 12", "20457 Hamburg"]),
        (125, 65, ["Our reference 17", "1 May 2026"]),
        (25, 105, ["Dear Erika Muster,"]),
    ]
    if producer == "Typst":
        placed = [f"#place(dx: {x}mm, dy: {y}mm)[{'#linebreak()'.join(lines)}]" for x, y, lines in blocks]
        return typeset("\n".join(["#set page(margin: 0mm)", *placed]))
    html = "<style>@page { size: A4; margin: 0 } div { position: absolute; font-size: 11pt }</style>"
    for x, y, lines in blocks:
        html += f"<div style='left: {x}mm; top: {y}mm'>{'<br>'.join(lines)}</div>"
    return laid_out(html)


@cache
def build_long_invoice(producer="Typst", lost_row=None):
    amounts = {number: 12.5 * number for number in range(1, 101)}
    rows = [(f"Crossing {n}", f"{amount:,.2f}") for n, amount in amounts.items() if n != lost_row]
    rows.append(("Total", f"{sum(amounts.values()):,.2f}"))
    if producer == "Typst":
        cells = ", ".join(f"[{item}], [{amount}]" for item, amount in rows)
        return typeset(f"""#set page(numbering: "1 of 1")
            = Invoice
            #table(columns: (1fr, auto), align: (left, right), table.header[Item][Amount], {cells})""")
    body = "".join(f"<tr><td>{item}<td>{amount}" for item, amount in rows)
    return laid_out(
        f"{A4}<h1>Invoice</h1><table width=100%><thead><tr><th>Item<th>Amount<tbody>{body}</table>"
    )


@cache
def build_e_invoice(producer="Typst", in_code="1204.5", in_xml="1204.50"):
    code = png(
        code_image(f"BCD\n002\n1\nSCT\n\nHolm Ferry\nDE02120300000000202051\nEUR{in_code}\n\n\nInvoice 7")
    )
    if producer == "Typst":
        pdf = typeset('Amount due 1,204.50 EUR\n#image("code.png", width: 3cm)', {"code.png": code})
    else:
        source = f"data:image/png;base64,{base64.b64encode(code).decode()}"
        pdf = laid_out(f"{A4}<p>Amount due 1,204.50 EUR</p><img src='{source}' width=120>")

    def attach(document):
        document.attachments["factur-x.xml"] = XML.format(in_xml).encode()

    return rewritten(pdf, attach)
