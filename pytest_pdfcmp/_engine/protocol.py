"""What a worker and its parent tell each other."""

from typing import NamedTuple

# Ends a line of the worker's output. Before it comes whatever Python printed as it started, and after it
# nothing but pickled answers. The first answer holds the worker's process id.
READY = b"pytest-pdfcmp worker ready\n"
# No exit status of Python's or of the C library's.
OVER_MEMORY_LIMIT_STATUS = 86


class Request(NamedTuple):
    """The bytes of the new files follow it."""

    job: bytes
    """A pickled function."""
    wanted: set[str]
    """The hashes of the files to hold from now on."""
    new_sizes: dict[str, int]
    temporary_folder: str
    """The parent's at this moment. The one that the worker started with may have gone with its test."""


class Answer(NamedTuple):
    outcome: bytes
    """The job's result or exception, pickled."""
    cpu_seconds: float
    """All that the worker has used so far."""
