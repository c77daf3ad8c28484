"""PDFs from producers other than ReportLab, which write very different files."""

import atexit
import ctypes.util
import datetime
import io
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pytest
import typst

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
LIBREOFFICE = shutil.which("soffice")
# WeasyPrint is installed by pip, but needs this system library.
PANGO = ctypes.util.find_library("pango-1.0")

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH")


def skip_without(producer):
    if not {"Chromium": CHROMIUM, "LibreOffice": LIBREOFFICE, "WeasyPrint": PANGO}.get(producer, True):
        pytest.skip(f"{producer} cannot run here")


def typeset(source, files=(), **options):
    """Typst, with only the fonts that it brings along. `files` maps names to the bytes of pictures."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"main.typ": source.encode(), **dict(files)}.items():
            Path(folder, name).write_bytes(content)
        return typst.compile(str(Path(folder, "main.typ")), ignore_system_fonts=True, **options)


@cache
def _print_thread():
    """Playwright keeps an event loop running in its thread, where pyHanko could not start its own."""
    return ThreadPoolExecutor(1)


@cache
def _print_page():
    """Its driver ends the browser when this process ends."""
    from playwright.sync_api import sync_playwright

    return sync_playwright().start().chromium.launch(executable_path=CHROMIUM).new_page()


def printed(*pages, tagged=True):
    """Chromium's PDF for each page of HTML."""

    def print_one(html):
        page = _print_page()
        page.set_content(html)
        return page.pdf(prefer_css_page_size=True, print_background=True, tagged=tagged, outline=tagged)

    return list(_print_thread().map(print_one, pages))


def laid_out(html, **options):
    """WeasyPrint's PDF."""
    from weasyprint import HTML

    return HTML(string=html).write_pdf(**options)


@cache
def _office_profile():
    """Making one takes LibreOffice longer than a conversion."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def converted(*documents, suffix=".html"):
    """LibreOffice's PDF for each document."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        paths = [Path(folder, f"{number}{suffix}") for number in range(len(documents))]
        for path, document in zip(paths, documents, strict=True):
            path.write_text(document, encoding="utf-8")
        profile = f"-env:UserInstallation={_office_profile().as_uri()}"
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
def _credentials(name, algorithm):
    """A self-signed certificate and its key, made up on the spot."""
    from asn1crypto import keys, x509
    from cryptography import x509 as certificates
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

    key = {
        "ECDSA": lambda: ec.generate_private_key(ec.SECP256R1()),
        "RSA": lambda: rsa.generate_private_key(65537, 2048),
        "Ed25519": ed25519.Ed25519PrivateKey.generate,
    }[algorithm]()
    subject = certificates.Name([certificates.NameAttribute(certificates.NameOID.COMMON_NAME, name)])
    start, end = datetime.datetime(2020, 1, 1), datetime.datetime(2090, 1, 1)
    builder = certificates.CertificateBuilder(subject, subject, key.public_key(), 1, start, end)
    certificate = builder.sign(key, None if algorithm == "Ed25519" else hashes.SHA256())
    secret = key.private_bytes(
        serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return (
        x509.Certificate.load(certificate.public_bytes(serialization.Encoding.DER)),
        keys.PrivateKeyInfo.load(secret),
    )


def _clock(key_of="Harbour Clock"):
    from pyhanko.sign.timestamps import DummyTimeStamper

    return DummyTimeStamper(_credentials("Harbour Clock", "RSA")[0], _credentials(key_of, "RSA")[1])


def signed(
    pdf, name="Holm Ferry Company", stamp=None, *, algorithm="ECDSA", key_of=None, timestamp=False, **metadata
):
    """Signed by pyHanko in an incremental update. `stamp` is visible text, and `key_of` another's name."""
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.sign import fields, signers
    from pyhanko.stamp import TextStampStyle
    from pyhanko_certvalidator.registry import SimpleCertificateStore

    kind = algorithm.removesuffix("-PSS")
    certificate, key = _credentials(name, kind)[0], _credentials(key_of or name, kind)[1]
    signer = signers.PdfSigner(
        signers.PdfSignatureMetadata("Seal", **metadata),
        signers.SimpleSigner(certificate, key, SimpleCertificateStore(), prefer_pss=kind != algorithm),
        timestamper=_clock() if timestamp else None,
        stamp_style=TextStampStyle(stamp_text=stamp) if stamp else None,
        new_field_spec=fields.SigFieldSpec("Seal", box=(72, 100, 372, 140) if stamp else None),
    )
    return signer.sign_pdf(IncrementalPdfFileWriter(io.BytesIO(pdf))).getvalue()


def signed_without_cms(pdf, key_of="Holm Ferry Company"):
    """In the form `adbe.x509.rsa_sha1`, which pyHanko does not write."""
    import pikepdf
    from asn1crypto.core import OctetString
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import padding
    from documents import rewritten

    def edit(document):
        signature = pikepdf.Dictionary(
            SubFilter=pikepdf.Name("/adbe.x509.rsa_sha1"),
            Cert=_credentials("Holm Ferry Company", "RSA")[0].dump(),
            ByteRange=[0, *[111_111] * 3],
            Contents=b"\xee" * 300,
        )
        document.Root.AcroForm = {"/Fields": [{"/T": "Seal", "/FT": pikepdf.Name.Sig, "/V": signature}]}

    before, room, after = rewritten(pdf, edit).partition(b"<%s>" % (b"ee" * 300))
    byte_range = b"%06d %06d %06d" % (len(before), len(before + room), len(after))
    before = before.replace(b"111111 111111 111111", byte_range)
    key = serialization.load_der_private_key(_credentials(key_of, "RSA")[1].dump(), None)
    written = OctetString(key.sign(before + after, padding.PKCS1v15(), hashes.SHA256())).dump()
    return b"%s<%s>%s" % (before, written.hex().ljust(600, "0").encode(), after)


def timestamped(pdf, **clock):
    """With a document timestamp, in a field that pyHanko names at random."""
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.sign import signers

    writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
    return signers.PdfTimeStamper(_clock(**clock)).timestamp_pdf(writer, "sha256").getvalue()
