"""Who signed each signature field, and whether the signed bytes are intact. No trust chain is checked."""

import hashlib
import mmap
from collections.abc import Iterator
from typing import Any

from pytest_pdfcmp._pdf.structure import MAX_DEPTH, descendants, entry, inherited, listed, number_of, text_of


def signature_facts(root: Any, data: mmap.mmap) -> Iterator[tuple[str, str]]:
    fields = [
        field
        for field in descendants(entry(root, "/AcroForm", "/Fields"), "/Kids")
        if entry(field, "/T") is not None and text_of(inherited(field, "/FT")) == "Sig"
    ]
    ranges = [[int(number_of(n)) for n in listed(entry(field, "/V", "/ByteRange"))] for field in fields]
    last_signed_byte = max((sum(found[2:]) for found in ranges), default=0)
    for field, found in zip(fields, ranges, strict=True):
        state = _describe(data, found) if len(found) == 4 else "unsigned"
        # Only the last signature can cover the whole file.
        if (
            found
            and sum(found[2:]) == last_signed_byte
            and data[last_signed_byte : last_signed_byte + 64].strip()
        ):
            state += ", with later additions"
        yield f"signature {_full_name(field)}", state
    if certified := listed(entry(root, "/Perms", "/DocMDP", "/Reference")):
        yield "certified", f"at level {number_of(entry(certified[0], '/TransformParams', '/P'), 2):g}"


def _full_name(field: Any) -> str:
    names: list[str] = []
    while field is not None and len(names) < MAX_DEPTH:
        names.append(text_of(entry(field, "/T")))
        field = entry(field, "/Parent")
    return ".".join(filter(None, reversed(names)))


def _describe(data: mmap.mmap, byte_range: list[int]) -> str:
    from asn1crypto import cms

    start, length, resume, rest = byte_range
    try:
        # Taken from the file itself, since it is the one string that encryption leaves alone.
        written = bytes.fromhex(data[start + length : resume].strip(b"<> \r\n").decode("ascii"))
        signed = cms.ContentInfo.load(written)["content"]
        signer = signed["signer_infos"][0]
        algorithm, expected = _signed_digest(signed, signer)
        digest = hashlib.new(algorithm, data[start : start + length])
        digest.update(data[resume : resume + rest])
        state = "not checked" if expected is None else "intact" if digest.digest() == expected else "broken"
        return f"signed by {_signer_name(signed, signer)}, {state}"
    except (ValueError, TypeError, LookupError):
        return "holds no signature that can be read"


def _signed_digest(signed: Any, signer: Any) -> tuple[str, bytes | None]:
    """The hash function, and the hash that the signed bytes should have."""
    content = signed["encap_content_info"]
    if content["content_type"].native == "tst_info":
        from asn1crypto import tsp

        imprint = tsp.TSTInfo.load(bytes(content["content"]))["message_imprint"]
        return imprint["hash_algorithm"]["algorithm"].native, imprint["hashed_message"].native
    if content["content"].native:  # The oldest form wraps a SHA-1 of the bytes.
        return "sha1", content["content"].native
    digests = [a["values"][0].native for a in signer["signed_attrs"] if a["type"].native == "message_digest"]
    return signer["digest_algorithm"]["algorithm"].native, digests[0] if digests else None


def _signer_name(signed: Any, signer: Any) -> str:
    wanted = signer["sid"].chosen
    for certificate in (choice.chosen for choice in signed["certificates"] if choice.name == "certificate"):
        if signer["sid"].name == "issuer_and_serial_number":
            is_signer = (certificate.issuer, certificate.serial_number) == (
                wanted["issuer"],
                wanted["serial_number"].native,
            )
        else:
            is_signer = certificate.key_identifier == wanted.native
        if is_signer:
            subject, issuer = _name(certificate.subject), _name(certificate.issuer)
            return f"{subject} ({'self-signed' if subject == issuer else f'issued by {issuer}'})"
    return "someone whose certificate is not included"


def _name(name: Any) -> str:
    parts = [name.native.get(key) for key in ("common_name", "organization_name")]
    return ", ".join(str(part) for part in dict.fromkeys(parts) if part) or str(name.human_friendly)
