"""Facts about each signature field: who signed it, how and with what timestamp, and whether that holds."""

import hashlib
import mmap
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import pikepdf

from pytest_pdfcmp._pdf.structure import MAX_DEPTH, descendants, entry, inherited, listed, number_of, text_of

if TYPE_CHECKING:
    from pytest_pdfcmp._pdf.verification import Verification

Fact = tuple[str, str]
Data = mmap.mmap | bytes

_HEX_STRING = re.compile(rb"\s*<?((?:[0-9A-Fa-f]{2})*+)>?\s*")
# More white space than any producer leaves after the end-of-file marker.
_MAX_TRAILING_BYTES = 64


class _Field(NamedTuple):
    name: str
    signature: Any
    byte_range: list[int]

    @property
    def end(self) -> int:
        """Where its signed bytes stop."""
        return sum(self.byte_range[2:])

    @property
    def form(self) -> str:
        return text_of(entry(self.signature, "/SubFilter"))

    @property
    def is_timestamp(self) -> bool:
        return self.form == "ETSI.RFC3161"


def signature_facts(root: Any, data: Data) -> Iterator[Fact]:
    fields = _fields(root)
    timestamps = 0
    for field in fields:
        name = f"signature {field.name}"
        if field.is_timestamp:  # Signing tools make up the name of its field.
            timestamps += 1
            name = "document timestamp" if timestamps == 1 else f"document timestamp {timestamps}"
        found = _verified(field, data)
        yield name, f"{found}{_additions(field, fields, data)}"
        if not isinstance(found, str):
            yield f"method of {name}", f"{found.method}, {field.form}"
            yield f"timestamp of {name}", str(found.timestamp or "")
    yield from _certification(root)


def revision_1_signature_facts(root: Any, data: Data) -> Iterator[Fact]:
    """As snapshots of that revision hold them: with no key verified, and every timestamp called broken."""
    fields = _fields(root)
    if fields:
        data = data[data.find(b"%PDF-", 0) :]
    for field in fields:
        found = _verified(field, data, digest_only=True)
        if not isinstance(found, str):
            is_broken = field.is_timestamp or found.state == "broken"
            found = f"signed by {found.signer}, {'broken' if is_broken else 'intact'}"
        yield f"signature {field.name}", found + _additions(field, fields, data)
    yield from _certification(root)


def _fields(root: Any) -> list[_Field]:
    fields = []
    for field in descendants(entry(root, "/AcroForm", "/Fields"), "/Kids"):
        if entry(field, "/T") is not None and text_of(inherited(field, "/FT")) == "Sig":
            byte_range = [int(number_of(number)) for number in listed(entry(field, "/V", "/ByteRange"))]
            fields.append(_Field(_full_name(field), entry(field, "/V"), byte_range))
    return fields


def _full_name(field: Any) -> str:
    names: list[str] = []
    while field is not None and len(names) < MAX_DEPTH:
        names.append(text_of(entry(field, "/T")))
        field = entry(field, "/Parent")
    return ".".join(filter(None, reversed(names)))


def _verified(field: _Field, data: Data, *, digest_only: bool = False) -> "Verification | str":
    """Or else the words for why there is nothing to verify."""
    if len(field.byte_range) != 4:
        return "unsigned"
    # cryptography is slow to import, and few files are signed.
    from pytest_pdfcmp._pdf import verification

    start, length, resume, rest = field.byte_range
    parts = [data[start : start + length], data[resume : resume + rest]]
    # Taken from the file itself where it can be, since qpdf decrypts that of a timestamp, which is plain.
    in_place = _HEX_STRING.fullmatch(data[start + length : resume])
    if in_place and in_place[1]:
        written = bytes.fromhex(in_place[1].decode())
    else:
        written = _string_bytes(entry(field.signature, "/Contents"))
    if not written.strip(b"\0"):
        return "prepared for signing"
    try:
        if field.form == "adbe.x509.rsa_sha1":
            certificate = _string_bytes(listed(entry(field.signature, "/Cert"))[0])
            return verification.verify_pkcs1(written, certificate, parts)
        return (verification.verify_digest if digest_only else verification.verify_cms)(written, parts)
    except verification.UNVERIFIABLE:
        digest = hashlib.sha256(b"".join([written, *parts])).hexdigest()[:32]
        return f"cannot be verified, so it and the bytes that it signs must not change: {digest}"


def _string_bytes(value: Any) -> bytes:
    return bytes(value) if isinstance(value, pikepdf.String) else b""


def _additions(field: _Field, fields: list[_Field], data: Data) -> str:
    # Only the last signature can cover the whole file.
    is_last = field.byte_range and field.end == max(other.end for other in fields)
    has_additions = is_last and data[field.end : field.end + _MAX_TRAILING_BYTES].strip()
    return ", with later additions" if has_additions else ""


def _certification(root: Any) -> Iterator[Fact]:
    if certified := listed(entry(root, "/Perms", "/DocMDP", "/Reference")):
        yield "certified", f"at level {number_of(entry(certified[0], '/TransformParams', '/P'), 2):g}"
