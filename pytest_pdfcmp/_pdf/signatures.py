"""Facts about each signature field: who signed it, how and with what timestamp, and whether that holds."""

import hashlib
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import pikepdf

from pytest_pdfcmp._pdf.structure import MAX_DEPTH, descendants, entry, inherited, listed, number_of, text_of

if TYPE_CHECKING:
    from pytest_pdfcmp._pdf.verification import Verification

Fact = tuple[str, str]
Data = mmap.mmap | bytes

_HEX_STRING = re.compile(rb"\s*<?((?:[0-9A-Fa-f]{2})*+)>?\s*")
_NOT_WHITE_SPACE = re.compile(rb"\S")
# How far past the signed bytes snapshots of revision 1 looked for additions.
_REVISION_1_TRAILING_BYTES = 64


class _Field(NamedTuple):
    name: str
    signature: Any
    byte_range: list[int]
    is_in_form: bool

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
    counts: Counter[str] = Counter()
    for field in [*fields, *_formless_fields(root)]:
        # Signing tools make up the name of a timestamp's field, and merged files may repeat any name.
        name = "document timestamp" if field.is_timestamp else f"signature {field.name}"
        counts[name] += 1
        if counts[name] > 1:
            name = f"{name} {counts[name]}" if field.is_timestamp else f"{name} ({counts[name]})"
        found = _verified(field, data)
        words = str(found)
        if (
            not isinstance(found, str)
            and found.state == "intact"
            and not _leaves_out_only_itself(field, data)
        ):
            words += ", but leaves part of the file unsigned"
        words += _additions(field, fields, data, len(data)) if field.is_in_form else ", left out of the form"
        yield name, words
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
        yield f"signature {field.name}", found + _additions(field, fields, data, _REVISION_1_TRAILING_BYTES)
    yield from _certification(root)


def _fields(root: Any) -> list[_Field]:
    fields = []
    for field in descendants(entry(root, "/AcroForm", "/Fields"), "/Kids"):
        if entry(field, "/T") is not None and text_of(inherited(field, "/FT")) == "Sig":
            fields.append(_field(field, entry(field, "/V"), is_in_form=True))
    return fields


def _formless_fields(root: Any) -> Iterator[_Field]:
    """The signed fields that only a page leads to, as merging tools leave them."""
    in_form = descendants(entry(root, "/AcroForm", "/Fields"), "/Kids")
    known = {field.objgen for field in in_form if field.is_indirect}
    for page in descendants(entry(root, "/Pages"), "/Kids"):
        for widget in listed(entry(page, "/Annots")):
            signature = inherited(widget, "/V")
            if entry(signature, "/ByteRange") is not None and widget.objgen not in known:
                yield _field(widget, signature, is_in_form=False)


def _field(field: Any, signature: Any, *, is_in_form: bool) -> _Field:
    byte_range = [int(number_of(number)) for number in listed(entry(signature, "/ByteRange"))]
    return _Field(_full_name(field), signature, byte_range, is_in_form)


def _full_name(field: Any) -> str:
    names: list[str] = []
    while field is not None and len(names) < MAX_DEPTH:
        names.append(text_of(entry(field, "/T")))
        field = entry(field, "/Parent")
    return ".".join(filter(None, reversed(names)))


def _verified(field: _Field, data: Data, *, digest_only: bool = False) -> "Verification | str":
    """The verified signature, or a phrase that says why there is nothing to verify."""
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


def _leaves_out_only_itself(field: _Field, data: Data) -> bool:
    start, length, resume, _ = field.byte_range
    return start == 0 and _HEX_STRING.fullmatch(data[length:resume]) is not None


def _additions(field: _Field, fields: list[_Field], data: Data, reach: int) -> str:
    # Only the last signature can cover the whole file.
    is_last = field.byte_range and field.end == max(other.end for other in fields)
    has_additions = is_last and _NOT_WHITE_SPACE.search(data[field.end : field.end + reach])
    return ", with later additions" if has_additions else ""


def _certification(root: Any) -> Iterator[Fact]:
    if certified := listed(entry(root, "/Perms", "/DocMDP", "/Reference")):
        yield "certified", f"at level {number_of(entry(certified[0], '/TransformParams', '/P'), 2):g}"
