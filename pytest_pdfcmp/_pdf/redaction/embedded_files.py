"""Masks the files that a PDF holds: attached, pinned to a page, or associated with a part."""

import copy
import gzip
import hashlib
import io
import re
import tarfile
import zipfile
from contextlib import closing
from typing import Any

import pikepdf
import pypdfium2

from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.page_parts import describe_bytes
from pytest_pdfcmp._pdf.file_contents import MAX_NESTING, UNREADABLE, UnpackingBudget, file_text
from pytest_pdfcmp._pdf.redaction.encoded_text import FILE_ENCODINGS, edited_text, is_text
from pytest_pdfcmp._pdf.redaction.graph import decoded_bytes, dictionaries_mentioning, remove_keys
from pytest_pdfcmp._pdf.redaction.markup import is_well_formed, masked_xml
from pytest_pdfcmp._pdf.redaction.matches import Mask, Renamer, find_matches, masked_text
from pytest_pdfcmp._pdf.redaction.strings import redact_strings
from pytest_pdfcmp._pdf.signatures import signature_facts
from pytest_pdfcmp._pdf.structure import entries, entry, listed, text_of

_FILE_NAMES = re.compile(rb"/(?:EF|RF|EmbeddedFile)\b")


def redact_embedded_files(pdf: pikepdf.Pdf, mask: Mask) -> bool:
    """Whether anything matched. Their names and descriptions are strings of the PDF, and not done here."""
    has_matched = False
    for stream in embedded_streams(pdf):
        content = decoded_bytes(stream) or b""
        if (masked := _FileMasker(mask).masked(content, 0)) != content:
            _replace_content(stream, masked)
            has_matched = True
    return has_matched


def embedded_streams(pdf: pikepdf.Pdf) -> list[Any]:
    """Each once, with those that nothing refers to."""
    found = []
    for node in dictionaries_mentioning(pdf, _FILE_NAMES):
        if text_of(node.get("/Type")) == "EmbeddedFile":
            found.append(node)
        for _, files in entries(node.get("/EF")) + entries(node.get("/RF")):
            found += listed(files)
    return list({file.objgen: file for file in found if isinstance(file, pikepdf.Stream)}.values())


def _replace_content(stream: Any, content: bytes) -> None:
    stream.write(content)
    remove_keys(stream, "/DL")
    if entry(stream, "/Params", "/Size") is not None:
        stream.Params.Size = len(content)
    if entry(stream, "/Params", "/CheckSum") is not None:
        stream.Params.CheckSum = pikepdf.String(hashlib.md5(content, usedforsecurity=False).digest())


class _FileMasker:
    """For one file and all that is nested in it. What holds no match is given back byte for byte."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._budget = UnpackingBudget()

    def masked(self, content: bytes, depth: int) -> bytes:
        if depth >= MAX_NESTING:
            return content
        try:
            if content.startswith(b"PK\x03\x04"):
                return self._zip(content, depth + 1)
            if content.startswith(b"\x1f\x8b"):
                return self._gzip(content, depth + 1)
            if content.startswith(b"ustar", 257):
                return self._tar(content, depth + 1)
            if content.startswith(b"%PDF-"):
                return PLACEHOLDER.encode() if self._matches_pdf(content, depth + 1) else content
        except UNREADABLE:
            # Inside an archive, reading it again would unpack as much once more for each member.
            if depth and not self._budget.bytes_left:
                raise
            text = file_text(content)
            has_match = text != describe_bytes(content) and self._mask(text) != text
            return PLACEHOLDER.encode() if has_match else content
        return edited_text(content, self._masked_text, FILE_ENCODINGS) if is_text(content) else content

    def _masked_text(self, text: str) -> str:
        return masked_xml(text, self._mask) if is_well_formed(text) else masked_text(text, self._mask)

    def _masked_comment(self, comment: bytes) -> bytes:
        return edited_text(comment, self._masked_text, FILE_ENCODINGS)

    def _zip(self, content: bytes, depth: int) -> bytes:
        rename, output = Renamer(self._mask), io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(output, "w") as new:
            new.comment = self._masked_comment(old.comment)
            has_changed = new.comment != old.comment
            for member in old.infolist():
                with old.open(member) as file:
                    inner = self._budget.read(file.read)
                masked = self.masked(inner, depth)
                # Made afresh, since an extra field may repeat the name.
                header = zipfile.ZipInfo(rename(member.filename), member.date_time)
                header.compress_type, header.external_attr = member.compress_type, member.external_attr
                header.create_system = member.create_system
                header.comment = self._masked_comment(member.comment)
                new.writestr(header, masked)
                before = (inner, member.filename, member.comment)
                has_changed |= (masked, header.filename, header.comment) != before
        return output.getvalue() if has_changed else content

    def _gzip(self, content: bytes, depth: int) -> bytes:
        inner = self._budget.read(gzip.GzipFile(fileobj=io.BytesIO(content)).read)
        masked = self.masked(inner, depth)
        # The fourth byte has a flag for the file's name, which follows the ten bytes of the header.
        name = content[10 : content.find(b"\0", 10)] if content[3] & gzip.FNAME else b""
        has_changed = masked != inner or self._masked_comment(name) != name
        return gzip.compress(masked, mtime=0) if has_changed else content

    def _tar(self, content: bytes, depth: int) -> bytes:
        rename, output = Renamer(self._mask), io.BytesIO()
        has_changed = False
        with (
            tarfile.open(fileobj=io.BytesIO(content), mode="r:") as old,
            tarfile.open(fileobj=output, mode="w") as new,
        ):
            for member in old:
                file = old.extractfile(member) if member.isfile() else None
                inner = self._budget.read(file.read) if file else b""
                masked = self.masked(inner, depth)
                header = copy.copy(member)
                header.name, header.linkname = rename(member.name), rename(member.linkname)
                header.uname = masked_text(member.uname, self._mask)
                header.gname = masked_text(member.gname, self._mask)
                has_changed |= masked != inner or header.get_info() != member.get_info()
                header.size, header.pax_headers = len(masked), {}
                header.type = tarfile.REGTYPE if file else member.type
                new.addfile(header, io.BytesIO(masked))
        return output.getvalue() if has_changed else content

    def _matches_pdf(self, content: bytes, depth: int) -> bool:
        with pikepdf.open(io.BytesIO(content), inherit_page_attributes=False) as pdf:
            signers = [words for _, words in signature_facts(pdf.Root, content)]
            if any(self._mask(words) != words for words in signers) or redact_strings(pdf, self._mask):
                return True
            for stream in embedded_streams(pdf):
                inner = self._budget.read(io.BytesIO(decoded_bytes(stream) or b"").read)
                if self.masked(inner, depth) != inner:
                    return True
        with closing(pypdfium2.PdfDocument(content)) as document:
            for index in range(len(document)):
                with closing(document[index]) as page, closing(page.get_textpage()) as text:
                    if find_matches(text.get_text_range(), self._mask):
                        return True
        return False
