"""Puts a report's new snapshots in place. A report may come from anywhere, so its paths are checked."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from pytest_pdfcmp._model.errors import DamagedSnapshot, PdfcmpError
from pytest_pdfcmp._model.files import SNAPSHOT_SUFFIX, read_if_present, snapshot_digest, write_atomically
from pytest_pdfcmp._report.folder import MANIFEST, STORED_FILE, read_manifest
from pytest_pdfcmp._report.records import REPORT_FORMAT, Json
from pytest_pdfcmp._signature.snapshot import read_snapshot

_TEXT_KEYS = ("id", "test", "module", "snapshot")


def chosen_failures(folder: Path, only: Sequence[str]) -> list[Json]:
    manifest = read_manifest(folder)
    if manifest is None:
        raise PdfcmpError(f"{folder} holds no report: it has no readable {MANIFEST}.")
    if manifest.get("format") != REPORT_FORMAT:
        raise PdfcmpError(f"{folder / MANIFEST} is in another format; upgrade pytest-pdfcmp.")
    failures = manifest.get("failures")
    if not isinstance(failures, list) or not all(
        isinstance(failure, dict) and all(isinstance(failure.get(key), str) for key in _TEXT_KEYS)
        for failure in failures
    ):
        raise PdfcmpError(f"{folder / MANIFEST} is damaged.")
    chosen: dict[str, Json] = {}
    for choice in only:
        # A whole name wins, so that choosing test_invoice does not accept test_invoice_totals too.
        exact = [failure for failure in failures if choice in _names(failure)]
        found = exact or [
            failure for failure in failures if choice in failure["test"] or choice in failure["snapshot"]
        ]
        if not found:
            raise PdfcmpError(f"No failure in the report matches {choice!r}.")
        chosen |= {failure["id"]: failure for failure in found}
    return list(chosen.values()) if only else failures


def _names(failure: Json) -> set[str]:
    snapshot = PurePosixPath(failure["snapshot"])
    return {failure["id"], failure["test"], failure["test"].rpartition("::")[2], str(snapshot), snapshot.name}


def accept(failure: Json, folder: Path, start: Path, dirname: str) -> bool:
    """Write one snapshot, and tell whether it needed writing. `start` is a folder in the project."""
    target = _target(failure, _project_folders(start, folder), dirname)
    stored = failure.get("new_snapshot")
    if stored is None:
        raise PdfcmpError("the report has no snapshot for it that may be accepted")
    if not isinstance(stored, str) or not STORED_FILE.fullmatch(stored) or not (folder / stored).is_file():
        raise PdfcmpError("its new snapshot is missing from the report folder")
    new = (folder / stored).read_bytes()
    try:
        read_snapshot(new)
    except DamagedSnapshot as cause:
        raise PdfcmpError(f"its new snapshot in the report {cause}") from None
    present = snapshot_digest(read_if_present(target))
    if present == snapshot_digest(new):
        return False
    if present != failure.get("snapshot_digest"):
        raise PdfcmpError("it has changed since the run that wrote the report")
    write_atomically(target, new)
    return True


def _target(failure: Json, roots: list[Path], dirname: str) -> Path:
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
    is_usual = snapshot.parent == module.parent / dirname / module.stem
    holds_snapshots = snapshot.parent.name == module.stem and any(target.parent.glob(f"*{SNAPSHOT_SUFFIX}"))
    if snapshot.suffix != SNAPSHOT_SUFFIX or not (is_usual or holds_snapshots):
        raise PdfcmpError(
            "it is not in its test's snapshot folder; pass --snapshot-dirname if you use another"
        )
    if target.is_symlink() or not target.resolve().is_relative_to(root.resolve()):
        raise PdfcmpError("its path leads outside the project")
    return target


def _project_folders(start: Path, report: Path) -> list[Path]:
    """Where pytest's root may be: beside a report in the project, or on the way up to its top."""
    folders = [start, *start.parents]
    marks = (".git", "pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "setup.py", "tox.ini")
    top = next((n for n, folder in enumerate(folders) if any((folder / mark).exists() for mark in marks)), 0)
    beside = report.resolve().parent
    return [beside] * beside.is_relative_to(folders[top].resolve()) + folders[: top + 1]
