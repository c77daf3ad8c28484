"""Looks for a value in stored files, by other means than the product's own."""

import base64
import io
import re
import zlib

import pdfplumber
import pikepdf
import pypdfium2
import zxingcpp


def places_in_pdf(pdf, value, password=""):
    """Its text, its objects with every stream decoded, and the barcodes on its pages and in its pictures."""
    found = []
    with pdfplumber.open(io.BytesIO(pdf), password=password) as document:
        if value in "".join(char["text"] for page in document.pages for char in page.chars):
            found.append("text")
    plain = io.BytesIO()
    with pikepdf.open(io.BytesIO(pdf), password=password) as document:
        document.save(
            plain, qdf=True, preserve_pdfa=False, object_stream_mode=pikepdf.ObjectStreamMode.disable
        )
        streams = (stream for stream in document.objects if isinstance(stream, pikepdf.Stream))
        pictures = [pikepdf.PdfImage(s).as_pil_image() for s in streams if s.get("/Subtype") == "/Image"]
    spellings = [value.encode(), value.encode("utf-16-be")]
    spellings += [
        form for spelling in spellings for form in (spelling.hex().encode(), spelling.hex().upper().encode())
    ]
    if any(spelling in content for spelling in spellings for content in (pdf, plain.getvalue())):
        found.append("objects")
    with pypdfium2.PdfDocument(pdf, password=password) as document:
        pictures += [page.render(scale=4).to_pil() for page in document]
    if any(
        value in code.text for picture in pictures for code in zxingcpp.read_barcodes(picture.convert("L"))
    ):
        found.append("barcode")
    return found


def unpacked(snapshot):
    """With the text of all that is packed in it."""
    packed = re.findall(rb"(?<= )eJ[\w+/=]{8,}", snapshot)
    return b"\n".join([snapshot, *(zlib.decompress(base64.b64decode(part)) for part in packed)]).decode(
        "latin-1"
    )


def places_in(approval, value, password=""):
    in_snapshot = ["snapshot"] if value in unpacked(approval.snapshot) else []
    return in_snapshot + places_in_pdf(approval.redacted_pdf, value, password)
