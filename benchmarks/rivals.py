"""The other ways to snapshot a PDF, as people use them."""

import io
import logging
import shutil
import subprocess

import pypdfium2

# It warns of each XFA form.
logging.getLogger("pypdfium2").setLevel(logging.ERROR)


def png_snapshot(pdf, password=None):
    """Each page at 144 dpi, saved by Pillow."""
    pages = []
    with pypdfium2.PdfDocument(pdf, password=password) as document:
        document.init_forms()
        for page in document:
            output = io.BytesIO()
            page.render(scale=2).to_pil().save(output, "PNG")
            pages.append(output.getvalue())
            page.close()
    return pages


def text_snapshot(pdf, password=None):
    command = ["pdftotext", "-q", "-layout", *(["-upw", password] if password else []), "-", "-"]
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout


SNAPSHOTS = {"PNG snapshot": png_snapshot} | (
    {"pdftotext": text_snapshot} if shutil.which("pdftotext") else {}
)
