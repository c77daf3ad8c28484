"""Snapshot file names: safe on every system, and never the same for two assertions, even ignoring case."""

import hashlib
import re
from pathlib import Path

import pytest

from pytest_pdfcmp._model.errors import OptionError

# Short enough for Windows's 260 characters in a path of ordinary depth.
MAX_TEST_LENGTH, MAX_NAME_LENGTH = 80, 40

_UNSAFE = re.compile(r"[^A-Za-z0-9_.\[\]-]+")


def snapshot_folder(module: Path, dirname: str) -> Path:
    return module.parent / dirname / module.stem


def owner_name(item: pytest.Item) -> str:
    """The start of the name of each of a test's snapshots."""
    nodes = [node for node in item.listchain() if isinstance(node, pytest.Class)] + [item]
    has_capital_parameter = any(char.isupper() for char in item.name.partition("[")[2])
    return safe_owner(
        ".".join(node.name for node in nodes), has_capital_parameter or any(map(_has_twin, nodes))
    )


def safe_owner(test: str, needs_hash: bool = False) -> str:
    return _safe(test, MAX_TEST_LENGTH, needs_hash)


def owner_of(file: Path) -> str:
    return re.split("[+@]", file.stem)[0]


def _has_twin(node: pytest.Item | pytest.Class) -> bool:
    """Whether its module or class has a name that differs from its own only by case."""
    name = node.name.partition("[")[0]
    if name == name.lower():
        return False
    return any(
        other != name and other.lower() == name.lower() for other in dir(getattr(node.parent, "obj", None))
    )


def _safe(text: str, most: int, needs_hash: bool) -> str:
    safe = _UNSAFE.sub("_", text)[:most]
    if safe == text and not needs_hash:
        return text
    return f"{safe}~{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:8]}"


class Slots:
    """Hands out the rest of the name for each assertion of one test."""

    def __init__(self) -> None:
        self.taken: list[str] = []
        self._subtests = self._unnamed = 0

    def end_subtest(self) -> None:
        """Counting starts afresh, so that a subtest which stops early does not shift the later ones."""
        self._subtests += 1
        self._unnamed = 0

    def take(self, name: object) -> str:
        if name is None:
            self._unnamed += 1
            slot = f"+s{self._subtests}" * bool(self._subtests) + f"+{self._unnamed}" * (self._unnamed > 1)
        elif isinstance(name, str) and name:
            slot = f"@{_safe(name, MAX_NAME_LENGTH, name != name.lower())}"
        else:
            raise OptionError(f"name takes a non-empty str, not {name!r}.")
        if slot in self.taken:
            raise OptionError(f"name={name!r} is used twice in this test; each PDF needs a name of its own.")
        self.taken.append(slot)
        return slot
