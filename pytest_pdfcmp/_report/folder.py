"""The report folder. It may hold other people's files too, and those are never touched."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.files import SNAPSHOT_SUFFIX, read_if_present, write_atomically
from pytest_pdfcmp._report.records import GENERATOR, REPORT_FORMAT, Failure, Json

INDEX, MANIFEST, GITIGNORE, FILES = "index.html", "report.json", ".gitignore", "pdfcmp-files"
STORED_FILE = re.compile(rf"{FILES}/[\w-]+\.(?:pdf|pdfsnap)", re.ASCII)

# Each name is listed, not `*`, so that the folder's other files stay in git.
_GITIGNORE = f"# Written by {GENERATOR}\n/{GITIGNORE}\n/{INDEX}\n/{MANIFEST}\n/{FILES}/\n".encode()
_HTML_MARK = f'<meta name="generator" content="{GENERATOR}">'.encode()


def read_manifest(folder: Path) -> Json | None:
    """The folder's `report.json`, if we wrote it."""
    with suppress(OSError, ValueError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(manifest, dict) and manifest.get("generator") == GENERATOR:
            return manifest
    return None


def clear_report(folder: Path) -> None:
    if not folder.is_dir():
        return
    manifest = read_manifest(folder)
    ours = []
    if manifest:
        for name, digest in manifest.get("files", {}).items():
            content = read_if_present(folder / name) if STORED_FILE.fullmatch(name) else None
            if content is not None and hashlib.sha256(content).hexdigest() == digest:
                ours.append(name)
    if (folder / INDEX).is_file():
        with (folder / INDEX).open("rb") as index:
            ours += [INDEX] * (_HTML_MARK in index.read(300))
    ours += [MANIFEST] * bool(manifest) + [GITIGNORE] * (read_if_present(folder / GITIGNORE) == _GITIGNORE)
    for name in ours:
        (folder / name).unlink()
    if manifest:
        with suppress(OSError):
            (folder / FILES).rmdir()
        if manifest.get("made_folder"):
            with suppress(OSError):
                folder.rmdir()


def write_report(folder: Path, failures: Sequence[Failure], html: str) -> None:
    """Call `clear_report` first: whatever is still there is someone else's."""
    files: dict[str, bytes] = {}
    entries = []
    for failure in failures:
        pdf, snapshot = (f"{FILES}/{failure['id']}{suffix}" for suffix in (".pdf", SNAPSHOT_SUFFIX))
        files[pdf] = base64.b64decode(failure["pdf"])
        if failure["new_snapshot"]:
            files[snapshot] = base64.b64decode(failure["new_snapshot"])
        shared = {
            key: value for key, value in failure.items() if key not in ("colored", "html", "comparison")
        }
        paths = {"pdf": pdf, "new_snapshot": snapshot if failure["new_snapshot"] else None}
        entries.append(shared | paths | failure["comparison"])
    manifest = {
        "generator": GENERATOR,
        "format": REPORT_FORMAT,
        "failures": entries,
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
        "made_folder": not folder.exists(),
    }
    # The manifest goes first, so that the next run can clear up after a write that broke off.
    files = {MANIFEST: json.dumps(manifest).encode(), INDEX: html.encode(errors="replace"), **files}
    if taken := [name for name in files if (folder / name).exists()]:
        raise PdfcmpError(
            f"{folder / taken[0]} is not ours to replace; point --pdfcmp-report at another folder"
        )
    if not (folder / GITIGNORE).exists():
        files = {GITIGNORE: _GITIGNORE, **files}
    for name, content in files.items():
        write_atomically(folder / name, content)
