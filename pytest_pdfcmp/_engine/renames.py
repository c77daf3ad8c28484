"""Tells which snapshots are of the same document, so that a renamed or moved test keeps its history."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple, TypeVar

import numpy as np

from pytest_pdfcmp._model.errors import DamagedSnapshot
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._snapshot.encoding import decode_hashes
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.hashes import look_similarity
from pytest_pdfcmp._snapshot.snapshot import read_snapshot

# Two invoices from one template share about half of their three-word sequences; an edited one keeps far more.
MIN_SIMILARITY = 0.6
# For pages without words. Unrelated looks agree in half their bits.
MIN_LOOK_SIMILARITY = 0.9
# A document is compared with so many of those whose names are most like its own, by so many of its pages.
MAX_CANDIDATES, MAX_PAGES = 50, 20

AnyPath = TypeVar("AnyPath", bound=PurePath)


class Sketch(NamedTuple):
    """Enough of a snapshot to know it again."""

    identity: str
    hashes: Sequence[tuple[bytes, bytes]]

    @classmethod
    def of(cls, pages: Sequence[StoredPage]) -> "Sketch":
        identity = digest_of(*(page.identity for page in pages))
        return cls(identity, [decode_hashes(page) for page in pages[:MAX_PAGES]])

    def similarity(self, other: "Sketch") -> float:
        total = 0.0
        for (old_look, old_words), (look, words) in zip(self.hashes, other.hashes, strict=False):
            if old_words and words:
                total += float(np.mean(np.frombuffer(old_words, "<u4") == np.frombuffer(words, "<u4")))
            elif old_words == words and look_similarity(old_look, look) >= MIN_LOOK_SIMILARITY:
                total += look_similarity(old_look, look)
        return total / max(len(self.hashes), len(other.hashes))


def same_document(path: Path, pages: Sequence[StoredPage], unused: Iterable[Path]) -> Path | None:
    """The unused snapshot that is clearly of the same document, if there is one."""
    sketches = {}
    for file in _likeliest(path, unused):
        with suppress(OSError, DamagedSnapshot):
            sketches[file] = _sketch_of(file, file.stat().st_mtime_ns)
    ranked = _ranked(path, Sketch.of(pages), sketches)
    return min(ranked)[-1] if ranked else None


def renamings(removed: Mapping[AnyPath, Sketch], added: Mapping[AnyPath, Sketch]) -> dict[AnyPath, AnyPath]:
    """For each added snapshot that was there before, its old path. The surest pairs are made first."""
    ranked = []
    for path, sketch in added.items():
        twins = [old for old, other in removed.items() if other.identity == sketch.identity]
        candidates = {old: removed[old] for old in (*_likeliest(path, twins), *_likeliest(path, removed))}
        ranked += [(rank, path, old) for rank, old in _ranked(path, sketch, candidates)]
    pairs: dict[AnyPath, AnyPath] = {}
    taken = set()
    for _, path, old in sorted(ranked):
        if path not in pairs and old not in taken:
            pairs[path] = old
            taken.add(old)
    return pairs


def _likeliest(path: PurePath, candidates: Iterable[AnyPath]) -> list[AnyPath]:
    name, ending = path.name, _ending(path.name)
    ranked = sorted((file.name != name, _ending(file.name) != ending, str(file), file) for file in candidates)
    return [file for *_, file in ranked[:MAX_CANDIDATES]]


def _ranked(
    path: PurePath, sketch: Sketch, candidates: Mapping[AnyPath, Sketch]
) -> list[tuple[tuple[float, ...], AnyPath]]:
    """Those that may be the same document. The lowest rank is the likeliest.

    A name comes before the content, so that a test which now gives its neighbour's PDF is seen to differ.
    """
    ranked = []
    for file, other in candidates.items():
        similarity, is_namesake = sketch.similarity(other), file.name == path.name
        # A test of the same name in a module of the same name has only moved, whatever became of its PDF.
        if similarity > MIN_SIMILARITY or (is_namesake and file.parent.name == path.parent.name):
            has_its_ending = _ending(file.name) == _ending(path.name)
            is_unlike = (not is_namesake, not has_its_ending, other.identity != sketch.identity)
            ranked.append(((*map(float, is_unlike), -similarity), file))
    return ranked


@lru_cache(maxsize=1024)
def _sketch_of(file: Path, modified: int) -> Sketch:
    """Each test of a moved module is held against the same files."""
    return Sketch.of(read_snapshot(file.read_bytes()).pages)


@lru_cache(maxsize=4096)
def _ending(name: str) -> str:
    """The parameter and the slot, which a renaming keeps."""
    return name[min((at for at, char in enumerate(name) if char in "[+@"), default=len(name)) :]
