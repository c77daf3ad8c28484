"""Finds the earlier revisions of a file that was updated by appending to it.

qpdf shows only the last, so this goes by the bytes. It loads no PDF library.
"""

import mmap
import re

_END_OF_REVISION = re.compile(rb"startxref\s+[1-9]\d*\s+%%EOF")


def earlier_revision_sizes(data: mmap.mmap) -> list[int]:
    """Each revision is that many of the first bytes. The end of an attached PDF may look like one."""
    return [found.end() for found in _END_OF_REVISION.finditer(data)][:-1]
