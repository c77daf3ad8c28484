"""Where a report keeps the files beside its page: PDFs, snapshots, fragments and pictures."""

import hashlib
import re
from collections.abc import Callable
from typing import IO

FILES = "pdfcmp-files"
STORED_FILE = re.compile(rf"{FILES}/[\w-]+\.(?:pdf|pdfsnap|json|png|webp)", re.ASCII)

Keep = Callable[[str, bytes | IO[bytes]], None]
"""Takes a file for the report, by its path within the folder."""


def picture_id(picture: bytes) -> str:
    """For a PNG or WebP file."""
    kind = "png" if picture.startswith(b"\x89PNG") else "picture"
    return f"{kind}-{hashlib.sha256(picture).hexdigest()[:16]}"


def picture_file(key: str) -> str:
    return f"{FILES}/{key}.{'png' if key.startswith('png') else 'webp'}"
