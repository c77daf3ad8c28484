"""A signature is verified, so that no broken one passes for a sound one."""

import re

import pytest
from documents import drawn, rewritten, writing
from helpers import check, message, snapshot_of
from producers import signed, signed_without_cms, timestamped
from pyhanko.sign.fields import SigSeedSubFilter

from pytest_pdfcmp import compare, read_pdf

PLAIN = drawn(writing("Payslip for May"))


def altered(pdf):
    return pdf.replace(b"(anonymous)", b"(Anonymous)")


@pytest.mark.parametrize("algorithm", ["ECDSA", "RSA", "RSA-PSS", "Ed25519"])
def test_a_signature_is_intact_only_when_the_key_of_its_certificate_made_it(algorithm):
    sound, forged = (signed(PLAIN, algorithm=algorithm, key_of=name) for name in (None, "Other"))
    assert read_pdf(sound).facts["signature Seal"].endswith(", intact")
    assert read_pdf(forged).facts["signature Seal"].endswith(", not made with that certificate's key")


def test_a_bare_rsa_signature_is_verified():
    sound = signed_without_cms(PLAIN)
    for pdf, state in [
        (sound, "intact"),
        (altered(sound), "broken"),
        (signed_without_cms(PLAIN, "X"), "key"),
    ]:
        assert read_pdf(pdf).facts["signature Seal"].endswith(state)


def test_a_document_timestamp_is_verified():
    def fact(pdf):
        return read_pdf(pdf).facts["document timestamp"]

    assert fact(timestamped(PLAIN)) == "signed by Harbour Clock (self-signed), intact"
    assert fact(altered(timestamped(PLAIN))).endswith("broken")
    assert fact(timestamped(PLAIN, key_of="Other")).endswith("key")


@pytest.mark.parametrize("name", ["شركة العبارات 2", "חברת המעבורות 2"], ids=["Arabic", "Hebrew"])
def test_a_name_in_any_script_is_read(name):
    assert read_pdf(signed(PLAIN, name)).facts["signature Seal"] == f"signed by {name} (self-signed), intact"
    assert not compare(signed(PLAIN, name), altered(signed(PLAIN, name))).matches


CHANGES = {
    "timestamp of signature Seal": lambda: (signed(PLAIN, timestamp=True), signed(PLAIN)),
    "SHA512": lambda: (signed(PLAIN), signed(PLAIN, md_algorithm="sha512")),
    "ETSI.CAdES.detached": lambda: (signed(PLAIN), signed(PLAIN, subfilter=SigSeedSubFilter.PADES)),
    "broken": lambda: (signed(PLAIN), b"\n" + signed(PLAIN)),
    "intact": lambda: (signed(PLAIN), b"Notice: undefined index\n" * 200 + signed(PLAIN)),
}


@pytest.mark.parametrize("says", CHANGES)
def test_a_change_to_a_signature_is_named(says):
    old, new = CHANGES[says]()
    assert says in message(old, new)
    assert not check(snapshot_of(old), new).matches


def test_new_timestamps_are_no_change():
    old, new = (timestamped(timestamped(signed(PLAIN, timestamp=True))) for _ in range(2))
    assert compare(old, new).matches
    assert check(snapshot_of(old), new).matches


def test_a_signature_that_cannot_be_verified_does_not_excuse_tampering():
    garbled = re.sub(rb"/Contents <3082", b"/Contents <ffff", signed(PLAIN))
    assert compare(garbled, garbled).matches
    assert "cannot be verified" in message(garbled, altered(garbled))


def test_room_for_a_signature_to_come_is_no_change():
    def prepared():
        return re.sub(rb"(?<=/Contents <)\w+", lambda digits: b"0" * len(digits[0]), signed(PLAIN))

    assert compare(prepared(), altered(prepared())).matches


def test_an_approved_pdf_keeps_the_bytes_before_its_header(project):
    sound = signed(PLAIN)
    project.write("a.pdf", b"\n" + sound)
    project.one_test()
    project.approve()
    project.write("a.pdf", sound)
    project.run().stdout.fnmatch_lines(["*broken*intact*"])


def test_a_signature_that_leaves_out_more_than_itself_is_not_sound():
    sound, unsigned_part = signed(PLAIN), b"> /Reason (Void) /Spare <00>"
    partial = sound.replace(b"0" * (len(unsigned_part) - 1) + b">", unsigned_part)
    assert "leaves part of the file unsigned" in message(sound, partial)


def test_additions_are_found_after_any_amount_of_white_space():
    sound = signed(PLAIN)
    assert "later additions" in message(sound, sound + b"\n" * 200 + sound[sound.rindex(b"startxref") :])
    assert compare(sound, sound + b"\n" * 200).matches


@pytest.mark.parametrize("lost", [0, 1])
def test_signatures_are_read_where_a_merge_dropped_the_form_and_repeated_their_name(lost):
    def merged(unsigned=None):
        def edit(pdf):
            widgets = pdf.pages[0].Annots
            widgets.append(pdf.make_indirect(widgets[0].copy()))
            del pdf.Root.AcroForm
            if unsigned is not None:
                del widgets[unsigned].V

        return rewritten(signed(PLAIN), edit)

    assert compare(merged(), merged()).matches
    assert "broken, left out of the form" in message(merged(), merged(unsigned=lost))
