"""Changes to links, fields and other data."""

import io
import zipfile

import pikepdf
from documents import rewritten

from cases.parts import DATE, annotate, contents, edited, form, links, outline
from cases.registry import harmless, regression
from pytest_pdfcmp import Region

regression(
    "links trade targets",
    links,
    ["https://a.example", "https://b.example"],
    ["https://b.example", "https://a.example"],
    "a.example",
)
regression("link to another page", contents, 2, 3, "page 2 -> page 3")
regression("bookmark nested", outline, 0, 1, "level: 1 -> 2")
regression(
    "field made read-only",
    lambda flags: form("textfield", value="42", fieldFlags=flags),
    "",
    "readOnly",
    "read-only",
)
regression(
    "choice lost from a list",
    lambda choices: form("choice", value="EUR", options=choices),
    ["EUR", "GBP"],
    ["EUR"],
    "GBP",
)
regression(
    "note reworded",
    edited(lambda pdf, text: annotate(pdf, Subtype=pikepdf.Name.Text, Contents=text)),
    "Approved",
    "Rejected",
    "Approved -> Rejected",
)
regression(
    "binary attachment",
    edited(lambda pdf, data: pdf.attachments.__setitem__("key.bin", data)),
    b"\xff\x01",
    b"\xff\x02",
    "key.bin",
)
regression(
    "title, when asked for",
    edited(lambda pdf, title: pdf.docinfo.__setitem__("/Title", title)),
    "Invoice",
    "untitled",
    "Invoice -> untitled",
    checks="metadata",
)
with_custom_key = edited(lambda pdf, value: pdf.docinfo.__setitem__("/Ledger", value))
regression("custom metadata", with_custom_key, "Sales", "Fees", "Sales -> Fees", checks="metadata")
regression("long number as metadata", with_custom_key, 73519264001, 73519264002, "4002", checks="metadata")
harmless("date in custom metadata", with_custom_key, "D:20260501", "D:20260502120000Z", checks="metadata")


def xfa_form(label="Total", total="12.00", stamp="2026-05-01", is_split=True, day=1):
    """Its one ordinary field shows the day in words, and its XFA data has that in digits."""

    def edit(pdf):
        packets = {
            "preamble": f'<xdp:xdp xmlns:xdp="http://ns.adobe.com/xdp/" timeStamp="{stamp}">',
            "template": f'<template><field name="total"><caption>{label}</caption></field></template>',
            "datasets": f"<datasets><data><total>{total}</total><due>05/0{day}</due></data></datasets>",
            "postamble": "</xdp:xdp>",
        }
        split = [part for name, xml in packets.items() for part in (name, pdf.make_stream(xml.encode()))]
        whole = pdf.make_stream("".join(packets.values()).encode())
        pdf.Root.AcroForm.XFA = split if is_split else whole
        pdf.Root.AcroForm.Fields[0].T = "due[0]"

    return rewritten(form("textfield", value=f"{day} May 2026"), edit)


regression("XFA value", lambda total: xfa_form(total=total), "12.00", "21.00", "21.00")
regression(
    "XFA value beside a mask", lambda total: xfa_form(total=total), "1", "2", "total", ignore_text=DATE
)
for mask in ({"ignore_text": DATE}, {"ignore_regions": Region(0, 0, 600, 600)}):
    harmless(f"XFA copy of a field under {next(iter(mask))}", lambda day: xfa_form(day=day), 1, 2, **mask)
regression("XFA rich text", xfa_form, "Do <b>not</b> pay or call", "Do pay or <b>not</b> call", "not")
regression("XFA script", xfa_form, "// fee\ntotal = 1", "// fee total = 1", "total")
harmless("XFA value that is masked whole", lambda n: xfa_form(total=n), "A-1", "A-2", ignore_text=r"^A-\d$")
regression("XFA caption", xfa_form, "Total", "Net", "Net")
regression("XFA that is not well-formed", xfa_form, "A & B", "A & C", "XFA")
harmless("XFA saved again", lambda again: xfa_form(stamp=f"{again}", is_split=again), False, True)
harmless("XFA value, masked", lambda day: xfa_form(total=day), "1 May 2026", "2 May 2026", ignore_text=DATE)


@edited
def pinning(pdf, content):
    file = pikepdf.AttachedFileSpec(pdf, content, filename="ledger")
    annotate(pdf, Subtype=pikepdf.Name.FileAttachment, FS=file.obj)


def zipped(text, year=2026):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr(zipfile.ZipInfo("ledger.csv", (year, 1, 1, 0, 0, 0)), text)
    return output.getvalue()


regression("total in a pinned zip", pinning, zipped("due 120"), zipped("due 999"), "[-120-]{+999+}")
harmless("dates of a pinned zip", pinning, zipped("due 120", 2025), zipped("due 120", 2026))
harmless("masked date in a pinned file", pinning, b"on 1 May 2026", b"on 2 June 2026", ignore_text=DATE)
