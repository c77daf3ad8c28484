"""The approved PDFs that are kept with their snapshots, and what git must know of them."""

import hashlib
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.files import file_digest, read_if_present, staged, write_atomically

KEPT_SUFFIX = ".approved.pdf"
_ATTRIBUTES = ".gitattributes"
_MARK = b"# pytest-pdfcmp: git would take some PDFs for text, and change their line ends.\n"


class KeptPdfs(NamedTuple):
    """Where a project's approved PDFs lie."""

    root: Path
    folder: Path | None = None
    """Where they all lie. None for beside each snapshot."""

    def path(self, snapshot: Path) -> Path:
        if self.folder is None:
            return _beside(snapshot)
        relative = snapshot.relative_to(self.root) if snapshot.is_relative_to(self.root) else snapshot
        # Flat, to stay short on Windows, and with a hash, since two modules can have a test of one name.
        place = hashlib.sha256(relative.parent.as_posix().encode(errors="replace")).hexdigest()[:8]
        return self.folder / f"{snapshot.stem}-{place}.pdf"

    def find(self, snapshot: Path, digest: str) -> Path | None:
        """The file with this hash. One kept before a folder was named still lies beside its snapshot."""
        places = dict.fromkeys([self.path(snapshot), _beside(snapshot)])
        return next((path for path in places if file_digest(path) == digest), None)

    def fault(self, snapshot: Path) -> str:
        """Why `find` found nothing. It continues a sentence that starts with the file's name."""
        path = self.path(snapshot)
        if not path.exists():
            return "is missing: git may ignore it, it may not be committed, or an update was interrupted"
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
            if pdf is None:
                yield
                self.remove(snapshot)
                return
            with staged(path, pdf):
                yield
            self._mark_as_binary(path.parent)
            if self.folder:
                KeptPdfs(self.root).remove(snapshot)
        except OSError as error:
            raise PdfcmpError(f"{path} cannot be written: {error.strerror or error}.") from None

    def remove(self, snapshot: Path) -> None:
        for kept in dict.fromkeys([self, KeptPdfs(self.root)]):
            path = kept.path(snapshot)
            path.unlink(missing_ok=True)
            attributes = path.with_name(_ATTRIBUTES)
            if read_if_present(attributes) == kept._attributes and not any(path.parent.glob(kept.pattern)):
                attributes.unlink()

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
        """Empty unless git ignores one of these PDFs. That is the project's choice, so it stays."""
        ignored: list[bytes] = []
        with suppress(OSError, subprocess.SubprocessError):
            names = b"".join(os.fsencode(path) + b"\0" for path in paths)
            command = ["git", "check-ignore", "--stdin", "-z"]
            done = subprocess.run(
                command, input=names, cwd=self.root, capture_output=True, timeout=20, check=False
            )
            ignored = done.stdout.split(b"\0")[:-1]
        if not ignored:
            return ""
        line = f"!**/{self.folder.name}/*.pdf" if self.folder else f"!{self.pattern}"
        return (
            f"git ignores the approved PDF {Path(os.fsdecode(ignored[0])).name},"
            " so other checkouts will fail."
            f" Add this line to the end of .gitignore: {line}"
        )


def _beside(snapshot: Path) -> Path:
    return snapshot.with_name(snapshot.stem + KEPT_SUFFIX)
