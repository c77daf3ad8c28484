"""Facts about a whole file that no page shows. Dates, IDs and producers are not among them."""

import hashlib
import mmap
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.actions import describe_action, describe_triggers
from pytest_pdfcmp._pdf.layers import layer_facts
from pytest_pdfcmp._pdf.signatures import revision_1_signature_facts, signature_facts
from pytest_pdfcmp._pdf.structure import (
    Structure,
    entry,
    listed,
    number_of,
    stream_bytes,
    text_of,
    tree_entries,
)
from pytest_pdfcmp._pdf.tags import tag_outline
from pytest_pdfcmp._pdf.xmp import PADDING, mentions, xmp_properties

Fact = tuple[str, str]

PERMISSIONS = {
    "print_lowres": "printing",
    "print_highres": "high-quality printing",
    "extract": "copying",
    "accessibility": "screen readers",
    "modify_other": "editing",
    "modify_annotation": "commenting",
    "modify_form": "filling in forms",
    "modify_assembly": "rearranging pages",
}
# Each claim with a part of its XMP namespace, and the properties that state it.
CLAIMS = {
    "PDF/A": ("/pdfa/ns/id", ("part", "conformance")),
    "PDF/UA": ("/pdfua/ns/id", ("part",)),
    "PDF/X": ("/pdfx/", ("GTS_PDFXVersion",)),
    "Factur-X": ("crossindustrydocument", ("ConformanceLevel", "DocumentType", "DocumentFileName")),
}
# The viewer preferences that affect printing, with the value that changes nothing.
PRINT_PREFERENCES = {
    "/PrintScaling": "AppDefault",
    "/Duplex": "",
    "/NumCopies": "1",
    "/PickTrayByPDFSize": "",
    "/PrintPageRange": "",
    "/PrintArea": "CropBox",
    "/PrintClip": "CropBox",
}
LABEL_STYLES = {"D": "1, 2", "r": "i, ii", "R": "I, II", "a": "a, b", "A": "A, B"}


def read_facts(
    structure: Structure, data: mmap.mmap, pages: Collection[int] | None, as_revision_1: bool
) -> Iterator[Fact]:
    """`data` is the whole file, and `pages` limits the tags to those pages."""
    root = structure.pdf.Root
    groups = (
        encryption_facts(structure),
        () if as_revision_1 else _weak_protection(structure.pdf),
        revision_1_signature_facts(root, data) if as_revision_1 else signature_facts(root, data),
        _claims(structure.pdf, as_revision_1),
        _accessibility(structure, pages),
        _opening(structure),
        _printing(root),
        layer_facts(root),
    )
    yield from ((name, value) for name, value in chain.from_iterable(groups) if value)


def encryption_facts(structure: Structure) -> Iterator[Fact]:
    pdf = structure.pdf
    if not pdf.is_encrypted:
        return
    method = str(pdf.encryption.stream_method).rpartition(".")[2]
    # Before version 4 there was only RC4, and no method is named.
    cipher = "AES" if method.startswith("aes") else "RC4"
    yield "encryption", f"{cipher}, {pdf.encryption.bits} bits"
    yield "password", "needed to open" if structure.needs_password else ""
    forbidden = [words for name, words in PERMISSIONS.items() if not getattr(pdf.allow, name)]
    yield "permissions", f"no {', no '.join(forbidden)}" if forbidden else ""


def _weak_protection(pdf: pikepdf.Pdf) -> Iterator[Fact]:
    if not pdf.is_encrypted:
        return
    # No permission binds whoever has that password.
    yield "owner password", "the one that opens the file" if pdf.owner_password_matched else ""
    yield "metadata encryption", "off" if entry(pdf.trailer, "/Encrypt", "/EncryptMetadata") is False else ""


def _claims(pdf: pikepdf.Pdf, as_revision_1: bool) -> Iterator[Fact]:
    xmp = stream_bytes(pdf.Root.get("/Metadata"))
    properties = xmp_properties(xmp.strip(PADDING))
    if properties is None and xmp.strip(PADDING) and not as_revision_1:
        properties = xmp_properties(xmp)  # In UTF-16, a zero byte at either end is half a character.
        if properties is None:
            stated = mentions(xmp, chain.from_iterable(names for _, names in CLAIMS.values()))
            yield "XMP metadata", ", ".join(["not well-formed", *sorted(stated)])
    properties = properties or []
    for claim, (namespace, names) in CLAIMS.items():
        found = {name: value for space, name, value in properties if namespace in space.lower() and value}
        values = [found[name] for name in names if name in found]
        if claim == "PDF/X" and not values:
            values = [text_of(entry(pdf.trailer, "/Info", "/GTS_PDFXVersion"))]
        yield claim, "".join(values).lower() if claim == "PDF/A" else ", ".join(values)
    yield "output intent", "; ".join(map(_output_intent, listed(pdf.Root.get("/OutputIntents"))))


def _output_intent(intent: Any) -> str:
    words = [text_of(entry(intent, key)) for key in ("/S", "/OutputConditionIdentifier")]
    # A profile's first 128 bytes hold the date on which it was made.
    if profile := stream_bytes(entry(intent, "/DestOutputProfile")):
        words.append(f"profile {hashlib.sha256(profile[128:]).hexdigest()[:8]}")
    return ", ".join(filter(None, words))


def _accessibility(structure: Structure, pages: Collection[int] | None) -> Iterator[Fact]:
    root = structure.pdf.Root
    yield "language", text_of(root.get("/Lang")).lower()
    if outline := tag_outline(structure, pages):
        yield (
            "tagged",
            "yes" if entry(root, "/MarkInfo", "/Marked") is True else "yes, but not marked as such",
        )
        yield "tags", "\n".join(outline)


def _opening(structure: Structure) -> Iterator[Fact]:
    root = structure.pdf.Root
    action = root.get("/OpenAction")
    is_jump = isinstance(action, pikepdf.Array) or (
        text_of(entry(action, "/S")) == "GoTo" and entry(action, "/Next") is None
    )
    if is_jump:
        destination = listed(action if isinstance(action, pikepdf.Array) else entry(action, "/D"))
        page = structure.page_number(destination[0]) if destination else None
        yield "on opening", f"go to page {page}" if page and page > 1 else ""
    else:
        yield "on opening", describe_action(action)
    scripts = tree_entries(entry(root, "/Names", "/JavaScript"), "/Names")
    yield "scripts", "\n".join(text_of(entry(script, "/JS")) for _, script in scripts)
    yield from describe_triggers(root)
    yield "XFA form", "yes" if entry(root, "/AcroForm", "/XFA") is not None else ""


def _printing(root: Any) -> Iterator[Fact]:
    yield "page labels", "; ".join(_page_labels(root))
    for key, default in PRINT_PREFERENCES.items():
        value = text_of(entry(root, "/ViewerPreferences", key))
        yield (
            f"print preference {key[1:]}",
            "" if value == default else "actual size" if value == "None" else value,
        )


def _page_labels(root: Any) -> Iterator[str]:
    """One phrase for each range, leaving out a range that only goes on counting."""
    counting = ("D", "", 1.0)
    for index, label in tree_entries(root.get("/PageLabels"), "/Nums"):
        style, prefix = text_of(entry(label, "/S")), text_of(entry(label, "/P"))
        first, start = number_of(index), number_of(entry(label, "/St"), 1)
        if (style, prefix, start - first) != counting:
            counting = (style, prefix, start - first)
            words = [
                f'"{prefix}"' if prefix else "",
                LABEL_STYLES.get(style, ""),
                f"starting at {start:g}" if start != 1 else "",
            ]
            yield f"from page {first + 1:g}: {' '.join(filter(None, words)) or 'blank'}"
