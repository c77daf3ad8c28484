"""Where a report keeps the files beside its page: PDFs, snapshots, fragments and pictures."""

import re
from collections.abc import Callable
from typing import IO

FILES = "pdfcmp-files"
STORED_FILE = re.compile(rf"{FILES}/[\w-]+\.(?:pdf|pdfsnap|json|webp)", re.ASCII)

Keep = Callable[[str, bytes | IO[bytes]], None]
"""Takes a file for the report, by its path within the folder."""
