"""Puts a report's new snapshots in place. A report may come from anywhere, so its paths are checked."""

import hashlib
import re
import sys
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from pytest_pdfcmp._engine.approved_pdfs import ApprovedPdfs
from pytest_pdfcmp._model.errors import DamagedSnapshot, PdfcmpError
from pytest_pdfcmp._model.escaping import printable
from pytest_pdfcmp._model.files import (
    SNAPSHOT_SUFFIX,
    read_if_present,
    snapshot_digest,
    write_atomically,
)
from pytest_pdfcmp._report.choosing import Report
from pytest_pdfcmp._report.records import Json
from pytest_pdfcmp._report.stored_files import STORED_FILE
from pytest_pdfcmp._snapshot.snapshot import read_snapshot


class Acceptor:
    """`start` is a folder in the project, and `dirname` what pytest calls snapshot folders."""

    def __init__(self, folder: Path, start: Path, dirname: str) -> None:
        self.folder, self.dirname = folder, dirname
        self._roots = _project_folders(start, folder)
        self._written: dict[ApprovedPdfs, list[Path]] = {}

    def accept_all(self, failures: Sequence[Json], report: Report) -> list[Json]:
        """Say what became of each, and give those that were not refused. Call it under the folder's lock."""
        accepted = []
        for failure in failures:
            name = printable(failure["snapshot"])
            try:
                was_written = self._accept(failure, report)
            except (PdfcmpError, OSError) as cause:
                refuse(failure, str(cause))
            else:
                print(f"wrote {name}" if was_written else f"already in place: {name}")
                accepted.append(failure)
                self._remove_former(failure)
        for kept, paths in self._written.items():
            if advice := kept.gitignore_advice(paths):
                print(printable(advice))
        return accepted

    def is_in_place(self, failure: Json, report: Report) -> bool:
        try:
            return self._is_in_place(*self._places(failure), self._stored(failure, "new_snapshot", report))
        except (PdfcmpError, OSError):
            return False

    def _accept(self, failure: Json, report: Report) -> bool:
        """Write one snapshot with its PDF, and tell whether they needed writing."""
        target, kept = self._places(failure)
        if failure.get("new_snapshot") is None:
            raise PdfcmpError(refusal_of(failure))
        new = self._stored(failure, "new_snapshot", report)
        try:
            snapshot = read_snapshot(new)
        except DamagedSnapshot as cause:
            raise PdfcmpError(f"its new snapshot in the report {cause}") from None
        if self._is_in_place(target, kept, new):
            return False
        if snapshot_digest(read_if_present(target)) not in (
            failure.get("snapshot_digest"),
            snapshot_digest(new),
        ):
            raise PdfcmpError("it has changed since the run that wrote the report")
        # Even a PDF that is not kept is checked, since the page links to it.
        pdf, key, pdf_digest = self._stored(failure, "pdf", report), "pdf", snapshot.pdf_digest
        if snapshot.redaction:
            pdf, key = self._stored(failure, "redacted_pdf", report), "redacted_pdf"
        if pdf_digest and report.digests[failure[key]] != pdf_digest:
            raise PdfcmpError("its PDF in the report is not the one that its new snapshot names")
        with kept.replacing(target, pdf if pdf_digest else None):
            write_atomically(target, new)
        if pdf_digest:
            self._written.setdefault(kept, []).append(kept.path(target))
        elif snapshot.why_no_pdf:
            reason = f"its masked values could not be cut out: {snapshot.why_no_pdf}"
            print(printable(f"no PDF is kept for {failure['snapshot']}, since {reason}"))
        return True

    def _remove_former(self, failure: Json) -> None:
        """The snapshot that a renamed test was compared with, if it is still the one that was shown."""
        if not isinstance(name := failure.get("former_snapshot"), str):
            return
        target, kept = self._places(failure)
        former = kept.root / name
        is_snapshot = former.suffix == SNAPSHOT_SUFFIX and former.resolve().is_relative_to(
            kept.root.resolve()
        )
        try:
            if not is_snapshot or not former.is_file() or former.is_symlink() or former.samefile(target):
                return
            if snapshot_digest(former.read_bytes()) != failure.get("former_digest"):
                return
            if _may_be_in_use(former, target, kept.root / failure["module"]):
                print(f"left {printable(name)}: its test may still exist; pytest will say if it is unused")
            else:
                kept.delete(former)
                print(f"removed {printable(name)}")
        except OSError as error:
            print(printable(f"left {name}: {error.strerror}"))

    def _is_in_place(self, target: Path, kept: ApprovedPdfs, new: bytes) -> bool:
        if snapshot_digest(read_if_present(target)) != snapshot_digest(new):
            return False
        pdf_digest = read_snapshot(new).pdf_digest
        return not pdf_digest or kept.find(target, pdf_digest) is not None

    def _stored(self, failure: Json, key: str, report: Report) -> bytes:
        """Read once, so that the bytes that were checked are the ones that are written."""
        name, what = failure.get(key), "new snapshot" if key == "new_snapshot" else "PDF"
        if not isinstance(name, str) or not STORED_FILE.fullmatch(name) or not (self.folder / name).is_file():
            raise PdfcmpError(f"its {what} is missing from the report folder")
        content = (self.folder / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != report.digests.get(name):
            raise PdfcmpError(f"its {what} is not the one that the report shows; run the test again")
        return content

    def _places(self, failure: Json) -> tuple[Path, ApprovedPdfs]:
        root, target = _target(failure, self._roots, self.dirname)
        folder = failure.get("approved_dir")
        kept = ApprovedPdfs(root, root / str(folder) if folder else None)
        pdf = kept.path(target)
        if (
            pdf.is_symlink()
            or not pdf.resolve().is_relative_to(root.resolve())
            or ".git" in pdf.resolve().relative_to(root.resolve()).parts
        ):
            raise PdfcmpError("its approved PDF would lie outside the project; use pytest --snapshot-update")
        return target, kept


def _may_be_in_use(former: Path, target: Path, module: Path) -> bool:
    """The project may have changed since the run, which need not have collected other modules either."""
    if former.parent != target.parent:
        levels = len(target.parts) - len(module.parts)
        folder, stem = Path(*former.parts[: -levels - 1]), former.parent.name.lower()
        return any(file.stem.lower() == stem and file.is_file() for file in folder.iterdir())
    old, new = _test_name_parts(former), _test_name_parts(target)
    defined = re.findall(r"\b(?:def|class)\s+(\w+)", module.read_text(encoding="utf-8", errors="replace"))
    return bool(old - new) and (old - new).issubset(defined)


def refusal_of(failure: Json) -> str:
    """For a failure without a new snapshot."""
    return str(failure.get("refusal") or "the report has no snapshot for it that may be accepted")


def refuse(failure: Json, reason: str) -> None:
    print(printable(f"pdfcmp: refused {failure['snapshot']}: {reason}"), file=sys.stderr)


def _target(failure: Json, roots: list[Path], dirname: str) -> tuple[Path, Path]:
    """pytest's root folder, and the snapshot in it."""
    module, snapshot = PurePosixPath(failure["module"]), PurePosixPath(failure["snapshot"])
    for path in map(PureWindowsPath, (module, snapshot)):
        if path.anchor or ".." in path.parts or not str(path).isprintable():
            raise PdfcmpError("its path leads outside the project")
    root = next((folder for folder in roots if (folder / module).is_file()), None)
    if root is None:
        raise PdfcmpError(
            f"its test file, {module}, is not in this project; run this in the project's folder"
        )
    target = root / snapshot
    # Read as on Windows, where either slash parts folders, since the report or the command may be from there.
    usual = PureWindowsPath(module.parent, dirname, module.stem)
    is_usual = PureWindowsPath(snapshot.parent).parts == usual.parts
    holds_snapshots = snapshot.parent.name == module.stem and any(target.parent.glob(f"*{SNAPSHOT_SUFFIX}"))
    if snapshot.suffix != SNAPSHOT_SUFFIX or not (is_usual or holds_snapshots):
        raise PdfcmpError(
            "it is not in its test's snapshot folder; pass --snapshot-dirname if you use another"
        )
    if target.is_symlink() or not target.resolve().is_relative_to(root.resolve()):
        raise PdfcmpError("its path leads outside the project")
    return root, target


def _is_project_top(folder: Path) -> bool:
    names = (".git", "pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "setup.py", "tox.ini")
    return any((folder / name).exists() for name in names)


def _test_name_parts(snapshot: Path) -> set[str]:
    """The names of the test function and of its classes."""
    return set(re.split(r"[\[~+@]", snapshot.stem)[0].split("."))


def _project_folders(start: Path, report: Path) -> list[Path]:
    """Where pytest's root may be: beside a report in the project, or on the way up to its top."""
    folders = [start, *start.parents]
    top = next((n for n, folder in enumerate(folders) if _is_project_top(folder)), 0)
    beside = report.resolve().parent
    upward = folders[: top + 1]
    return [beside, *upward] if beside.is_relative_to(folders[top].resolve()) else upward
