"""Snapshot file names: safe on every system, and never the same for two assertions, even ignoring case."""

import hashlib
import re
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import pytest

from pytest_pdfcmp._model.errors import OptionError

# Short enough for Windows's 260 characters in a path of ordinary depth.
MAX_TEST_LENGTH, MAX_NAME_LENGTH = 80, 40

_UNSAFE = re.compile(r"[^A-Za-z0-9_.\[\]-]+")


def snapshot_folder(module: Path, dirname: str) -> Path:
    return module.parent / dirname / module.stem


def groups_of(item: pytest.Item) -> list[pytest.Collector]:
    """The classes, `describe` blocks and other collectors between a test and its file."""
    chain = [node for node in item.listchain() if isinstance(node, pytest.Collector)]
    files = [at for at, node in enumerate(chain) if isinstance(node, pytest.File)]
    return chain[files[0] + 1 :] if files else []


def owner_name(item: pytest.Item) -> str:
    """The start of the name of each of a test's snapshots."""
    return _owner(groups_of(item), item)


def format_1_owner_name(item: pytest.Item) -> str:
    """Snapshots in format 1 were named after a test's classes, and no other groups."""
    return _owner([group for group in groups_of(item) if isinstance(group, pytest.Class)], item)


def _owner(groups: Sequence[pytest.Collector], item: pytest.Item) -> str:
    nodes: list[pytest.Item | pytest.Collector] = [*groups, item]
    has_capital_parameter = any(char.isupper() for char in item.name.partition("[")[2])
    return safe_owner(
        ".".join(node.name for node in nodes), has_capital_parameter or any(map(_has_twin, nodes))
    )


def safe_owner(test: str, needs_hash: bool = False) -> str:
    return _safe(test, MAX_TEST_LENGTH, needs_hash)


def owner_of(file: Path) -> str:
    return re.split("[+@]", file.stem)[0]


def _has_twin(node: pytest.Item | pytest.Collector) -> bool:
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
    """Hands out a file's stem for each assertion of one test.

    `owners` are the test's name, then any other that its files may have. `exists` is asked about a stem.
    """

    def __init__(self, owners: Sequence[str], exists: Callable[[str], bool]) -> None:
        self.owners, self._exists = owners, exists
        self.has_stopped_subtest = False
        self._taken: set[str] = set()
        self._subtests = self._unnamed = 0
        self._unnamed_in_all: int | None = 0

    def end_subtest(self, *, is_whole: bool) -> None:
        """Counting starts afresh, so that a subtest which stops early does not shift the later ones."""
        self._subtests += 1
        self._unnamed = 0
        if not is_whole:
            self.has_stopped_subtest = True
            self._unnamed_in_all = None

    def take(self, name: object) -> str:
        if name is None:
            slots = self._numbered()
        elif isinstance(name, str) and name:
            slots = [f"@{_safe(name, MAX_NAME_LENGTH, name != name.lower())}"]
            if slots[0] in self._taken:
                raise OptionError(
                    f"name={name!r} is used twice in this test; each PDF needs a name of its own."
                )
        else:
            raise OptionError(f"name takes a non-empty str, not {name!r}.")
        choices = list(product(self.owners, [slot for slot in slots if slot not in self._taken]))
        existing = (choice for choice in choices if self._exists("".join(choice)))
        owner, slot = next(existing, choices[0]) if choices[1:] else choices[0]
        self._taken.add(slot)
        return owner + slot

    def _numbered(self) -> list[str]:
        self._unnamed += 1
        if self._unnamed_in_all is not None:
            self._unnamed_in_all += 1
        count = f"+{self._unnamed}" if self._unnamed > 1 else ""
        if not self._subtests:
            return [count]
        slots = [f"+s{self._subtests}{count}"]
        # Under pytest 8, snapshots in format 1 were numbered straight through a unittest's subtests.
        if self._unnamed_in_all:
            slots.append(f"+{self._unnamed_in_all}" if self._unnamed_in_all > 1 else "")
        return slots
