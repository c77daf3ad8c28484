"""The fact that stands in for whatever could not be read of a damaged file."""

from pytest_pdfcmp._model.checks import Kind

DAMAGE_FACT = "structure"
TOO_DAMAGED = "too damaged for its facts to be read"

# These read a file's objects, so with any of them on, that fact is compared.
STRUCTURE_CHECKS = frozenset(
    {Kind.DOCUMENT, Kind.LINKS, Kind.FIELDS, Kind.ANNOTATIONS, Kind.BOOKMARKS, Kind.ATTACHMENTS}
)
# Kept among the facts, such as "3 pages", but compared only as a problem: losing them is no change.
LEFTOVER_PAGES = "leftover pages"
