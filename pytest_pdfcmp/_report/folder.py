"""The report folder. It may hold other people's files too, and those are never touched."""

import json
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.files import digest_of, file_digest, read_if_present, write_atomically
from pytest_pdfcmp._report.records import GENERATOR, REPORT_FORMAT, Json, causes_across, worst_first
from pytest_pdfcmp._report.spool import Spool

Keep = Callable[[str, bytes | IO[bytes]], None]
"""Takes a file for the report, by its path within the folder."""

INDEX, MANIFEST, GITIGNORE, FILES = "index.html", "report.json", ".gitignore", "pdfcmp-files"
STORED_FILE = re.compile(rf"{FILES}/[\w-]+\.(?:pdf|pdfsnap|json|webp)", re.ASCII)
# In seconds: how long to wait for another run that is writing the same report.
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


def update_report(
    folder: Path,
    failures: Sequence[Json],
    spool: Spool,
    *,
    is_outdated: Callable[[Json], bool],
    flags: Sequence[str],
) -> None:
    """Add failures, whose files are in the spool, and drop the earlier ones that are outdated.

    `flags` are what `pdfcmp accept` needs in this project.
    """
    if not failures and not (folder / MANIFEST).is_file():
        return
    from filelock import FileLock

    lock = Path(tempfile.gettempdir(), f"pdfcmp-{digest_of(str(folder.resolve()))}.lock")
    with FileLock(lock, timeout=MAX_WAIT):
        earlier = read_manifest(folder)
        files: dict[str, str] = earlier.get("files", {}) if earlier else {}
        replaced = {failure["id"] for failure in failures}
        found = reported_failures(folder)
        kept = [
            f for f in found if f["id"] not in replaced and not is_outdated(f) and _is_whole(f, folder, files)
        ]
        if failures or len(kept) < len(found) or (earlier and not found):
            made_folder = bool(earlier.get("made_folder")) if earlier else not folder.exists()
            _write(
                folder, worst_first([*failures, *kept]), spool, files, made_folder=made_folder, flags=flags
            )


def _is_whole(failure: Json, folder: Path, files: dict[str, str]) -> bool:
    """A report that broke off, or is from an earlier release, lacks some of what shows a failure."""
    fragment = f"{FILES}/{failure['id']}.json"
    names = failure.get("files", [])
    has_all = fragment in names and all(
        name in files and STORED_FILE.fullmatch(name) and (folder / name).exists() for name in names
    )
    return has_all and file_digest(folder / fragment) == files[fragment]


def _write(
    folder: Path,
    failures: list[Json],
    spool: Spool,
    earlier: dict[str, str],
    *,
    made_folder: bool,
    flags: Sequence[str],
) -> None:
    names = list(dict.fromkeys(name for failure in failures for name in failure["files"]))
    fresh = [
        name
        for name in names
        if name in spool and (spool.sha256(name) != earlier.get(name) or not (folder / name).exists())
    ]
    if failures:
        _refuse_to_replace_others(folder, [name for name in fresh if name not in earlier])
    for name in earlier.keys() - names:
        if STORED_FILE.fullmatch(name) and file_digest(folder / name) == earlier[name]:
            (folder / name).unlink()
    if not failures:
        _remove(folder, made_folder=made_folder)
        return

    from pytest_pdfcmp._report.html import render_report

    causes = causes_across(failures)
    manifest = {
        "generator": GENERATOR,
        "format": REPORT_FORMAT,
        "causes": causes,
        "failures": failures,
        "files": {name: spool.sha256(name) if name in spool else earlier[name] for name in names},
        "made_folder": made_folder,
    }
    if not (folder / GITIGNORE).exists():
        write_atomically(folder / GITIGNORE, _GITIGNORE)
    # The manifest goes first, so that the next run can clear up after a write that broke off.
    write_atomically(folder / MANIFEST, json.dumps(manifest).encode())
    for name in fresh:
        write_atomically(folder / name, spool.read(name))
    page = render_report(
        failures, causes, lambda name: (folder / name).read_bytes(), folder=folder.name, flags=flags
    )
    write_atomically(folder / INDEX, page)


def _has_our_index(folder: Path) -> bool:
    if not (folder / INDEX).is_file():
        return False
    with (folder / INDEX).open("rb") as index:
        return _HTML_MARK in index.read(300)


def _refuse_to_replace_others(folder: Path, names: list[str]) -> None:
    if not read_manifest(folder):
        names.append(MANIFEST)
    if not _has_our_index(folder):
        names.append(INDEX)
    for path in (folder / name for name in names):
        if path.exists():
            raise PdfcmpError(f"{path} is not ours to replace; point --pdfcmp-report at another folder")


def _remove(folder: Path, *, made_folder: bool) -> None:
    if _has_our_index(folder):
        (folder / INDEX).unlink()
    (folder / MANIFEST).unlink()
    if read_if_present(folder / GITIGNORE) == _GITIGNORE:
        (folder / GITIGNORE).unlink()
    for empty in (folder / FILES, folder) if made_folder else (folder / FILES,):
        with suppress(OSError):
            empty.rmdir()
