"""Looks for a value in stored files, by other means than the product's own."""

import base64
import io
import re
import zlib
from functools import lru_cache

import pdfplumber
import pikepdf
import pypdfium2
import zxingcpp


@lru_cache(maxsize=1)  # Several values are often looked for in one file.
def contents_of(pdf, password):
    """Its text, its objects with every stream decoded, and the barcodes on its pages and in its pictures."""
    with pdfplumber.open(io.BytesIO(pdf), password=password) as document:
        text = "".join(char["text"] for page in document.pages for char in page.chars)
    plain = io.BytesIO()
    with pikepdf.open(io.BytesIO(pdf), password=password) as document:
        document.save(
            plain, qdf=True, preserve_pdfa=False, object_stream_mode=pikepdf.ObjectStreamMode.disable
        )
        streams = (stream for stream in document.objects if isinstance(stream, pikepdf.Stream))
        pictures = [pikepdf.PdfImage(s).as_pil_image() for s in streams if s.get("/Subtype") == "/Image"]
    with pypdfium2.PdfDocument(pdf, password=password) as document:
        pictures += [page.render(scale=4).to_pil() for page in document]
    codes = [code.text for picture in pictures for code in zxingcpp.read_barcodes(picture.convert("L"))]
    return text, plain.getvalue(), codes


def places_in_pdf(pdf, value, password=""):
    text, objects, codes = contents_of(pdf, password)
    spellings = [value.encode(), value.encode("utf-16-be")]
    spellings += [
        form for spelling in spellings for form in (spelling.hex().encode(), spelling.hex().upper().encode())
    ]
    places = {
        "text": value in text,
        "objects": any(spelling in content for spelling in spellings for content in (pdf, objects)),
        "barcode": any(value in code for code in codes),
    }
    return [place for place, holds_it in places.items() if holds_it]


def unpacked(snapshot):
    """With the text of all that is packed in it."""
    packed = re.findall(rb"(?<= )eJ[\w+/=]{8,}", snapshot)
    return b"\n".join([snapshot, *(zlib.decompress(base64.b64decode(part)) for part in packed)]).decode(
        "latin-1"
    )


def places_in(approval, value, password=""):
    in_snapshot = ["snapshot"] if value in unpacked(approval.snapshot) else []
    return in_snapshot + places_in_pdf(approval.redacted_pdf, value, password)
