"""The approved PDFs that are kept with their snapshots, and what git must know of them."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from pytest_pdfcmp._engine import gitignore
from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.files import SNAPSHOT_SUFFIX, file_digest, read_if_present, staged, write_atomically

KEPT_SUFFIX = ".approved.pdf"
_ATTRIBUTES = ".gitattributes"
_MARK = b"# pytest-pdfcmp: git would take some PDFs for text, and change their line ends.\n"
# In levels below pytest's root folder. Deeper than people put their PDFs, and a large tree stays quick.
MAX_FORMER_FOLDER_DEPTH = 5
_PROJECT_FILES = {".git", "pyvenv.cfg", "pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini"}


class ApprovedPdfs(NamedTuple):
    """Where a project's approved PDFs lie."""

    root: Path
    folder: Path | None = None
    """Where they all lie. None for beside each snapshot."""

    def path(self, snapshot: Path) -> Path:
        if self.folder is None:
            return _beside(snapshot)
        # Flat, to stay short on Windows, and with a hash, since two modules can have a test of one name.
        place = hashlib.sha256(self.relative(snapshot.parent).encode(errors="replace")).hexdigest()[:8]
        return self.folder / f"{snapshot.stem}-{place}.pdf"

    def relative(self, path: Path) -> str:
        """With forward slashes, and from the root where it lies within that."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def find_any(self, snapshot: Path) -> Path | None:
        """Whichever file lies where a snapshot's PDF belongs."""
        paths = (place.path(snapshot) for place in self._places(snapshot))
        return next(filter(Path.is_file, paths), None)

    def find(self, snapshot: Path, digest: str) -> Path | None:
        """The file with this hash, which may still lie where an earlier setting put it."""
        paths = (place.path(snapshot) for place in self._places(snapshot))
        return next((path for path in paths if file_digest(path) == digest), None)

    def _places(self, snapshot: Path) -> list["ApprovedPdfs"]:
        """Wherever a snapshot's PDF belongs or lies, this place first."""
        places = list(dict.fromkeys([self, ApprovedPdfs(self.root)]))
        if any(place.path(snapshot).exists() for place in places) or not snapshot.is_file():
            return places
        for place in _folders_in_use(self.root):
            # Only the very file that the snapshot names is ours to move.
            digest = file_digest(place.path(snapshot))
            if digest and digest.encode() in snapshot.read_bytes():
                return [*places, place]
        return places

    def reason_unusable(self, snapshot: Path) -> str:
        """Why `find` found nothing. It continues a sentence that starts with the file's name."""
        path = self.path(snapshot)
        if not path.exists():
            return (
                "is missing: git may ignore it, it may not be committed, pdfcmp_approved_dir may have"
                " changed, or an update was interrupted"
            )
        with path.open("rb") as file:
            start = file.read(4096)
        if start.startswith(b"version https://git-lfs"):
            return "is a Git LFS pointer; run `git lfs pull`"
        if b"\r\n" in start and start.count(b"\r\n") == start.count(b"\n"):
            return "was altered: git or an editor has probably changed its line ends"
        return (
            "is not the one that its snapshot names: it was altered or merged, or an update was interrupted"
        )

    @contextmanager
    def replacing(self, snapshot: Path, pdf: bytes | IO[bytes] | None) -> Iterator[None]:
        """Write the snapshot in this block. The PDF, or its removal, follows only if that ends well."""
        path = self.path(snapshot)
        try:
            places = self._places(snapshot)
            if pdf is None:
                yield
            else:
                with staged(path, pdf):
                    yield
                self._mark_as_binary(path.parent)
                # Two spellings may name one folder.
                places = [place for place in places if place.path(snapshot).resolve() != path.resolve()]
            for place in places:
                place._remove_here(snapshot)
        except OSError as error:
            raise PdfcmpError(f"{path} cannot be written: {error.strerror or error}.") from None

    def backup(self, snapshot: Path) -> Callable[[], None]:
        """Returns what puts a snapshot and its PDF back as they are now, wherever that lies."""
        stored = snapshot.read_bytes()
        pdfs = {place: read_if_present(place.path(snapshot)) for place in self._places(snapshot)}

        def restore() -> None:
            write_atomically(snapshot, stored)
            for place, pdf in pdfs.items():
                if pdf is not None:
                    write_atomically(place.path(snapshot), pdf)
                    place._mark_as_binary(place.path(snapshot).parent)
            for place, pdf in pdfs.items():
                if pdf is None:
                    place._remove_here(snapshot)

        return restore

    def delete(self, snapshot: Path) -> None:
        """The snapshot with its PDF, and its folder if that is then empty."""
        # The PDF goes first, since only its snapshot leads to it.
        for place in self._places(snapshot):
            place._remove_here(snapshot)
        snapshot.unlink()
        with suppress(OSError):
            snapshot.parent.rmdir()

    def _remove_here(self, snapshot: Path) -> None:
        path = self.path(snapshot)
        path.unlink(missing_ok=True)
        attributes = path.with_name(_ATTRIBUTES)
        if read_if_present(attributes) == self._attributes and not any(path.parent.glob(self.pattern)):
            attributes.unlink(missing_ok=True)

    @property
    def pattern(self) -> str:
        """Matches the kept PDFs in their folder, for git and for `glob`."""
        return f"*-{'[0-9a-f]' * 8}.pdf" if self.folder else f"*{KEPT_SUFFIX}"

    @property
    def _attributes(self) -> bytes:
        return _MARK + f"{self.pattern} -text -merge\n".encode()

    def _mark_as_binary(self, folder: Path) -> None:
        present = read_if_present(folder / _ATTRIBUTES) or b""
        if self.pattern.encode() not in present:
            write_atomically(folder / _ATTRIBUTES, (present.rstrip() + b"\n").lstrip() + self._attributes)

    def gitignore_advice(self, paths: Sequence[Path]) -> str:
        """Empty unless git ignores one of these PDFs."""
        if self.folder:
            return gitignore.advice(self.root, paths, ["*.pdf", _ATTRIBUTES], own_levels=1)
        patterns = [self.pattern, f"*{SNAPSHOT_SUFFIX}", _ATTRIBUTES]
        return gitignore.advice(self.root, paths, patterns, own_levels=2)


@cache
def _folders_in_use(root: Path) -> list[ApprovedPdfs]:
    """Those that pdfcmp_approved_dir has ever named in this project. Our .gitattributes marks them."""
    found = []
    for folder, files in project_folders(root, MAX_FORMER_FOLDER_DEPTH):
        place = ApprovedPdfs(root, folder)
        with suppress(OSError):
            if _ATTRIBUTES in files and place.pattern.encode() in (folder / _ATTRIBUTES).read_bytes():
                found.append(place)
    return found


def project_folders(root: Path, most_levels: int) -> Iterator[tuple[Path, list[str]]]:
    """Each with its files. Other projects and virtual environments within it are left out."""
    for name, folders, files in os.walk(root):
        folder = Path(name)
        depth = len(folder.relative_to(root).parts)
        is_another_project = depth > 0 and not _PROJECT_FILES.isdisjoint([*files, *folders])
        if is_another_project or depth >= most_levels:
            folders.clear()
        folders[:] = sorted(set(folders) - {".git", "node_modules"})
        if not is_another_project:
            yield folder, files


def snapshot_stem(pdf: str) -> str | None:
    """That of the snapshot whose approved PDF would have this file name."""
    found = re.fullmatch(rf"(.+)(?:{re.escape(KEPT_SUFFIX)}|-[0-9a-f]{{8}}\.pdf)", pdf)
    return found[1] if found else None


def _beside(snapshot: Path) -> Path:
    return snapshot.with_name(snapshot.stem + KEPT_SUFFIX)
