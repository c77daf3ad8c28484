"""The report folder. It may hold other people's files too, and those are never touched.

The page is removed first and written last, so a report that has its index.html is complete.
"""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.escaping import counted
from pytest_pdfcmp._model.files import digest_of, file_digest, read_if_present, write_atomically
from pytest_pdfcmp._report.records import (
    GENERATOR,
    REPORT_FORMAT,
    Json,
    causes_across,
    with_cause_ids,
)
from pytest_pdfcmp._report.spool import Spool
from pytest_pdfcmp._report.stored_files import FILES, STORED_FILE

INDEX, MANIFEST, GITIGNORE = "index.html", "report.json", ".gitignore"
# In seconds: how long to wait for another run that is using the same report.
MAX_WAIT = 300

# Each name is listed, not `*`, so that the folder's other files stay in git.
_GITIGNORE = f"# Written by {GENERATOR}\n/{GITIGNORE}\n/{INDEX}\n/{MANIFEST}\n/{FILES}/\n".encode()
_HTML_MARK = f'<meta name="generator" content="{GENERATOR}">'.encode()
_TEXT_KEYS = ("id", "test", "module", "snapshot")


def read_manifest(folder: Path) -> Json | None:
    """The folder's `report.json`, if we wrote it."""
    with suppress(OSError, ValueError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(manifest, dict) and manifest.get("generator") == GENERATOR:
            return manifest
    return None


def is_failure(record: object) -> bool:
    """Whether a value from a manifest has what every failure has."""
    return isinstance(record, dict) and all(isinstance(record.get(key), str) for key in _TEXT_KEYS)


def reported_failures(folder: Path) -> list[Json]:
    """Those that an earlier run left in a folder, if any."""
    failures = (read_manifest(folder) or {}).get("failures")
    return list(filter(is_failure, failures)) if isinstance(failures, list) else []


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """No other run reads or writes the report during this block."""
    from filelock import FileLock, Timeout

    lock = FileLock(Path(tempfile.gettempdir(), f"pdfcmp-{digest_of(str(folder.resolve()))}.lock"))
    try:
        lock.acquire(timeout=MAX_WAIT)
    except Timeout:
        raise PdfcmpError(f"Another run is still using {folder}.") from None
    try:
        yield
    finally:
        lock.release()


def update_report(
    folder: Path,
    failures: Sequence[Json],
    spool: Spool,
    *,
    is_outdated: Callable[[Json], bool],
    flags: Sequence[str],
) -> list[Json]:
    """Add failures, whose files are in the spool, and drop the earlier ones that are outdated.

    `flags` are what `pdfcmp accept` needs in this project. Gives the added failures as the report has them.
    """
    if not failures and not (folder / MANIFEST).is_file():
        return []
    with locked(folder):
        earlier = read_manifest(folder) or {}
        files: dict[str, str] = earlier.get("files", {})
        replaced = {failure["snapshot"] for failure in failures}
        found = reported_failures(folder)
        kept = [
            failure
            for failure in found
            if failure["snapshot"] not in replaced
            and not is_outdated(failure)
            and _is_whole(failure, folder, files)
        ]
        made_folder = bool(earlier.get("made_folder")) if earlier else not folder.exists()
        if not failures and not kept:
            if earlier:
                _remove(folder, files, made_folder=made_folder)
            return []
        if not failures and len(kept) == len(found) and has_our_index(folder):
            return []
        reported = with_cause_ids(failures, kept)
        _write(folder, reported, spool, files, made_folder=made_folder, flags=flags)
        return [failure for failure in reported if failure["snapshot"] in replaced]


def _is_whole(failure: Json, folder: Path, files: dict[str, str]) -> bool:
    """A report that broke off, or is from an earlier release, lacks some of what shows a failure."""
    names = failure.get("files", [])
    return (
        f"{FILES}/{failure['id']}.json" in names
        and failure.keys() >= {"findings", "refusal"}
        and all(name in files and STORED_FILE.fullmatch(name) for name in names)
        and all(file_digest(folder / name) == files[name] for name in names)
    )


def _write(
    folder: Path,
    failures: list[Json],
    spool: Spool,
    earlier: dict[str, str],
    *,
    made_folder: bool,
    flags: Sequence[str],
) -> None:
    from pytest_pdfcmp._report.html import render_report  # A passing run need not load Jinja.

    files = {}
    for failure in failures:
        for name in failure["files"]:
            files[name] = spool.sha256(name) if name in spool else earlier[name]
    _withdraw_page(folder)
    fresh = [name for name in files if name in spool and file_digest(folder / name) != files[name]]
    _refuse_to_replace_others(folder, [name for name in fresh if name not in earlier])
    left = _delete(folder, {name: digest for name, digest in earlier.items() if files.get(name) != digest})

    if not (folder / GITIGNORE).exists():
        write_atomically(folder / GITIGNORE, _GITIGNORE)
    # The manifest goes before the files, so that the next run can clear up after a write that broke off.
    causes = causes_across(failures)
    _write_manifest(folder, failures, causes, left | files, made_folder=made_folder)
    for name in fresh:
        write_atomically(folder / name, spool.read(name))
    title = f"{counted(len(failures), 'PDF assertion')} failed"
    page = render_report(
        failures,
        causes,
        lambda name: (folder / name).read_bytes(),
        title=title,
        noun="test",
        folder=folder.name,
        flags=flags,
    )
    write_atomically(folder / INDEX, page)


def _write_manifest(
    folder: Path, failures: list[Json], causes: list[Json], files: dict[str, str], *, made_folder: bool
) -> None:
    manifest = {
        "generator": GENERATOR,
        "format": REPORT_FORMAT,
        "causes": causes,
        "failures": failures,
        "files": files,
        "made_folder": made_folder,
    }
    write_atomically(folder / MANIFEST, json.dumps(manifest).encode())


def _delete(folder: Path, files: dict[str, str]) -> dict[str, str]:
    """Delete those that are still as we wrote them, and give the ones that a later run must try again."""
    left = {}
    for name, digest in files.items():
        try:
            if STORED_FILE.fullmatch(name) and file_digest(folder / name) == digest:
                (folder / name).unlink()
        except PermissionError:  # Windows deletes no file that a viewer has open.
            left[name] = digest
    return left


def has_our_index(folder: Path) -> bool:
    if not (folder / INDEX).is_file():
        return False
    with (folder / INDEX).open("rb") as index:
        return _HTML_MARK in index.read(300)


def _withdraw_page(folder: Path) -> None:
    """Unlike writing a mark, this works on a full disk."""
    if has_our_index(folder):
        (folder / INDEX).unlink()


def _refuse_to_replace_others(folder: Path, names: list[str]) -> None:
    if not read_manifest(folder):
        names.append(MANIFEST)
    if not has_our_index(folder):
        names.append(INDEX)
    for path in (folder / name for name in names):
        if path.exists():
            raise PdfcmpError(f"{path} is not ours to replace; point --pdfcmp-report at another folder")


def _remove(folder: Path, files: dict[str, str], *, made_folder: bool) -> None:
    _withdraw_page(folder)
    if left := _delete(folder, files):
        _write_manifest(folder, [], [], left, made_folder=made_folder)
        return
    (folder / MANIFEST).unlink()
    if read_if_present(folder / GITIGNORE) == _GITIGNORE:
        (folder / GITIGNORE).unlink()
    for empty in (folder / FILES, folder) if made_folder else (folder / FILES,):
        with suppress(OSError):
            empty.rmdir()
