"""The shortcut that passes a PDF whose bytes differ only in their dates and IDs. It needs no worker."""

from pytest_pdfcmp._engine.source import Source
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._pdf.dates_and_ids import digest_without_dates, looks_encrypted

# An encrypted file never takes the shortcut: only opening it shows that the password is right.
_ENCRYPTED = "encrypted"


def differ_only_in_dates(old: Source, new: Source) -> bool:
    """False whenever it cannot be sure."""
    if old.redaction:
        return old.redaction.original_digest == digest_for_shortcut(new) != _ENCRYPTED
    if old.sha256 == new.sha256:
        return not is_encrypted(new)
    return old.size == new.size and digest_for_shortcut(old) == digest_for_shortcut(new) != _ENCRYPTED


def is_encrypted(source: Source) -> bool:
    """True for a few that only look so."""
    with source.mapped() as data:
        return looks_encrypted(data)


def digest_for_shortcut(source: Source) -> str:
    """Stands in for a file that is not kept as it is."""
    with source.mapped() as data:
        if looks_encrypted(data):
            return _ENCRYPTED
        return digest_of(str(source.size), digest_without_dates(data))
