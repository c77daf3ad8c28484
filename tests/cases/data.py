"""Changes to links, fields and other data."""

import io
import zipfile

import pikepdf

from cases.parts import DATE, annotate, contents, edited, form, links, outline
from cases.registry import harmless, regression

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
