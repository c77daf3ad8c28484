"""Finds the snapshot that a renamed test left behind."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from pytest_pdfcmp._model.errors import DamagedSnapshot
from pytest_pdfcmp._signature.encoding import decode_hashes
from pytest_pdfcmp._signature.entries import StoredPage
from pytest_pdfcmp._signature.hashes import look_similarity
from pytest_pdfcmp._signature.snapshot import read_snapshot

# Two invoices from one template share about half of their three-word sequences; an edited one keeps far more.
MIN_SIMILARITY = 0.6
# For pages without words. Unrelated looks agree in half their bits.
MIN_LOOK_SIMILARITY = 0.9
MAX_CANDIDATES = 50


def same_document(path: Path, pages: Sequence[StoredPage], unused: Iterable[Path]) -> Path | None:
    """The unused snapshot that is clearly of the same document, if there is one."""
    ending = _ending(path)
    candidates = sorted(unused, key=lambda file: (_ending(file) != ending, file))[:MAX_CANDIDATES]
    best, best_similarity = None, MIN_SIMILARITY
    for file in candidates:
        with suppress(OSError, DamagedSnapshot):
            similarity = _similarity(read_snapshot(file.read_bytes()).pages, pages)
            if similarity > best_similarity:
                best, best_similarity = file, similarity
    return best


def _ending(path: Path) -> str:
    """The parameter and the slot, which a renaming keeps."""
    return path.stem[
        min((at for at, char in enumerate(path.stem) if char in "[+@"), default=len(path.stem)) :
    ]


def _similarity(old: Sequence[StoredPage], new: Sequence[StoredPage]) -> float:
    total = 0.0
    for before, after in zip(old, new, strict=False):
        (old_look, old_words), (look, words) = decode_hashes(before), decode_hashes(after)
        if old_words and words:
            total += float(np.mean(np.frombuffer(old_words, "<u4") == np.frombuffer(words, "<u4")))
        elif old_words == words and look_similarity(old_look, look) >= MIN_LOOK_SIMILARITY:
            total += look_similarity(old_look, look)
    return total / max(len(old), len(new))
