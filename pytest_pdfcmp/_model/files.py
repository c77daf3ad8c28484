"""Writes files so that a kill or a full disk leaves them whole."""

import hashlib
import io
import os
import shutil
from pathlib import Path

SNAPSHOT_SUFFIX = ".pdfsnap"


def write_atomically(path: Path, content: bytes | Path) -> None:
    """`content` is the bytes to write, or a file to copy."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not from tempfile, whose files only their owner can read. The dot hides it from syrupy.
    partial = path.with_name(f".pdfcmp-{os.urandom(6).hex()}.tmp")
    try:
        source = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
        with source, partial.open("xb") as file:
            shutil.copyfileobj(source, file)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def snapshot_digest(data: bytes | None) -> str | None:
    """A hash that a checkout's line ends, a BOM or stripped whitespace do not affect."""
    if data is None:
        return None
    digest = hashlib.sha256()
    for line in io.BytesIO(data):
        if content := line.removeprefix(b"\xef\xbb\xbf").rstrip():
            digest.update(content + b"\n")
    return digest.hexdigest()


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
