"""Holds the report's files until the session ends, on disk, so that memory stays flat."""

import hashlib
import io
import os
import tempfile
from typing import IO, NamedTuple

CHUNK_BYTES = 1 << 20


class _Place(NamedTuple):
    offset: int
    size: int
    sha256: str


class Spool:
    """Its one file has no name, so it goes with the process however that ends."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._places: dict[str, _Place] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def keep(self, name: str, content: bytes | IO[bytes]) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="pdfcmp-")  # noqa: SIM115
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        source.seek(0)
        offset, digest = self._file.seek(0, os.SEEK_END), hashlib.sha256()
        while chunk := source.read(CHUNK_BYTES):
            self._file.write(chunk)
            digest.update(chunk)
        self._file.flush()  # A forked child would write the buffer out a second time.
        self._places[name] = _Place(offset, self._file.tell() - offset, digest.hexdigest())

    def sha256(self, name: str) -> str:
        return self._places[name].sha256

    def read(self, name: str) -> bytes:
        assert self._file
        self._file.seek(self._places[name].offset)
        return self._file.read(self._places[name].size)

    def copy(self, name: str, target: IO[bytes]) -> None:
        assert self._file
        offset, size, _ = self._places[name]
        self._file.seek(offset)
        for done in range(0, size, CHUNK_BYTES):
            target.write(self._file.read(min(CHUNK_BYTES, size - done)))
        target.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()
