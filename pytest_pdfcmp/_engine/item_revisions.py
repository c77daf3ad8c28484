"""A snapshot's document items have a revision, since later releases read more of a file than earlier ones.

Revision 1 has no record of keys, timestamps, or files that are only associated. A PDF is compared with it
as that revision read one: a fact that is merely absent from the snapshot is not a change.
"""

from collections.abc import Sequence

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.damage import DAMAGE_FACT
from pytest_pdfcmp._model.page_parts import Item

# With no name and no value, it has no readable line, and the release that wrote revision 1 passes over it.
REVISION_2 = Item(Kind.DOCUMENT.value, "", "", details=(("revision", "2"),))

# What revision 1 said of a signature that it could not judge.
_NO_VERDICT = ("holds no signature that can be read", ", not checked")


def is_revision_1(stored: Sequence[Item]) -> bool:
    return REVISION_2 not in stored


def without_revision(stored: Sequence[Item]) -> list[Item]:
    return [item for item in stored if item != REVISION_2]


def had_no_structure(stored: Sequence[Item]) -> bool:
    """Whether a snapshot of revision 1 was made without qpdf, as was that of any accented password."""
    return any(item.check == Kind.DOCUMENT and item.name == DAMAGE_FACT for item in stored)


def with_unjudged_signatures(stored: Sequence[Item], items: Sequence[Item]) -> list[Item]:
    """`items`, with the stored words for each signature that is still there and was not judged."""
    unjudged = {}
    for item in stored:
        if item.check == Kind.DOCUMENT and any(words in item.value for words in _NO_VERDICT):
            unjudged[item.check, item.name] = item
    return [
        item if item.value == "unsigned" else unjudged.get((item.check, item.name), item) for item in items
    ]
