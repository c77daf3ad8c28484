"""PDFs from producers other than ReportLab, which write very different files."""

import datetime
import io
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import typst

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
LIBREOFFICE = shutil.which("soffice")


def typeset(source, files=(), **options):
    """Typst, with only the fonts that it brings along. `files` maps names to the bytes of pictures."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"main.typ": source.encode(), **dict(files)}.items():
            Path(folder, name).write_bytes(content)
        return typst.compile(str(Path(folder, "main.typ")), ignore_system_fonts=True, **options)


def printed(*pages, tagged=True):
    """Chromium's PDF for each page of HTML."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        pdfs = []
        for html in pages:
            page.set_content(html)
            pdfs.append(
                page.pdf(prefer_css_page_size=True, print_background=True, tagged=tagged, outline=tagged)
            )
        return pdfs


def converted(*documents, suffix=".html"):
    """LibreOffice's PDF for each document."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        paths = [Path(folder, f"{number}{suffix}") for number in range(len(documents))]
        for path, document in zip(paths, documents, strict=True):
            path.write_text(document, encoding="utf-8")
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        command = [
            LIBREOFFICE,
            profile,
            "--headless",
            "--convert-to",
            "pdf:writer_pdf_Export",
            "--outdir",
            folder,
        ]
        subprocess.run([*command, *map(os.fspath, paths)], capture_output=True, check=True)
        return [path.with_suffix(".pdf").read_bytes() for path in paths]


@cache
def _signer(name):
    from asn1crypto import keys, x509
    from cryptography import x509 as certificates
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec
    from pyhanko.sign.signers import SimpleSigner
    from pyhanko_certvalidator.registry import SimpleCertificateStore

    key = ec.generate_private_key(ec.SECP256R1())
    subject = certificates.Name([certificates.NameAttribute(certificates.NameOID.COMMON_NAME, name)])
    start, end = datetime.datetime(2020, 1, 1), datetime.datetime(2090, 1, 1)
    builder = certificates.CertificateBuilder(subject, subject, key.public_key(), 1, start, end)
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.DER)
    secret = key.private_bytes(
        serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return SimpleSigner(
        x509.Certificate.load(certificate), keys.PrivateKeyInfo.load(secret), SimpleCertificateStore()
    )


def signed(pdf, name="Holm Ferry Company", stamp=None):
    """Signed by pyHanko in an incremental update, with a key made up on the spot. `stamp` is visible text."""
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.sign import fields, signers
    from pyhanko.stamp import TextStampStyle

    field = fields.SigFieldSpec("Seal", box=(72, 100, 372, 140) if stamp else None)
    style = TextStampStyle(stamp_text=stamp) if stamp else None
    signer = signers.PdfSigner(
        signers.PdfSignatureMetadata("Seal"), _signer(name), stamp_style=style, new_field_spec=field
    )
    return signer.sign_pdf(IncrementalPdfFileWriter(io.BytesIO(pdf))).getvalue()
