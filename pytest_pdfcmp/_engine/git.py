"""Reads files from git's revisions. It only ever reads: it runs no filter, and leaves the index alone."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.files import read_if_present, snapshot_digest

_DEEPEN = "run `git fetch --unshallow`, or set `fetch-depth: 0` in CI"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+oid sha256:([0-9a-f]{64})")
# What git names the other side of a merge, a rebase or a cherry-pick while that is in progress.
_OTHER_HEADS = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")

_WITH_ITS_PARENT = re.compile(r"(.+)\^(?:!|-(\d*))")


class GitError(PdfcmpError):
    """Its text is one sentence that says what to do."""


class Revision(NamedTuple):
    label: str
    """What messages call it."""
    name: str | None
    """What goes before the colon and the path. None for the working tree."""


WORKING_TREE = Revision("the working tree", None)
INDEX = Revision("the index", ":0")


@contextmanager
def repository_at(folder: Path) -> Iterator["Repository"]:
    try:
        found = _git(folder, "rev-parse", "--show-toplevel")
    except FileNotFoundError:
        raise GitError(
            "git is not on the PATH; install it, or use `pdfcmp compare OLD_DIR NEW_DIR`."
        ) from None
    if found.returncode and b"not a git repository" not in found.stderr:
        raise _failure(found)
    if found.returncode:
        raise GitError(
            f"{folder} is not in a git repository; run this in one, or use `pdfcmp compare OLD_DIR NEW_DIR`."
        )
    command = ["git", "cat-file", "--batch"]
    root = Path(os.fsdecode(found.stdout.rstrip(b"\r\n")))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as objects:
        yield Repository(root, objects)


class Repository:
    """Paths are from its root, with forward slashes."""

    def __init__(self, root: Path, objects: "subprocess.Popen[bytes]") -> None:
        self.root, self._objects = root, objects

    def revisions(self, names: Sequence[str], *, staged: bool = False) -> tuple[Revision, Revision]:
        """The two sides that `git diff` would compare, but HEAD where that would take the index."""
        if len(names) > (1 if staged else 2) or (".." in "".join(names) and (staged or names[1:])):
            raise GitError("Name at most two revisions, or one range such as main...HEAD.")
        if names[1:]:
            return self._revision(names[0]), self._revision(names[1])
        if names and not staged and (commit := _WITH_ITS_PARENT.fullmatch(names[0])):
            return self._revision(f"{commit[1]}^{commit[2] or ''}"), self._revision(commit[1])
        if not names or ".." not in names[0]:
            is_unborn = not names and not self._answer("rev-parse", "-q", "--verify", "HEAD")
            old = self.nothing if is_unborn else self._revision(names[0] if names else "HEAD")
            return old, INDEX if staged else WORKING_TREE
        first, dots, second = re.split(r"(\.\.\.?)", names[0], maxsplit=1)
        old, new = self._revision(first or "HEAD"), self._revision(second or "HEAD")
        return (self._merge_base(old, new) if dots == "..." else old), new

    @cached_property
    def nothing(self) -> Revision:
        """The tree without files."""
        return Revision(
            "an empty repository", self._output("hash-object", "-t", "tree", "--stdin").decode().strip()
        )

    def changed_paths(self, old: Revision, new: Revision, patterns: Sequence[str]) -> Iterator[str]:
        """With untracked files, and those of the working tree that were only touched."""
        assert old.name
        flags = ("-z", "--name-only", "--no-renames")
        if new.name and new != INDEX:
            output = self._output("diff-tree", "-r", *flags, old.name, new.name, "--", *patterns)
        else:
            output = self._output(
                "diff-index", *flags, *["--cached"] * (new == INDEX), old.name, "--", *patterns
            )
        if new == WORKING_TREE:
            output += self._output("ls-files", "-z", "--others", "--exclude-standard", "--", *patterns)
        return (os.fsdecode(path[0]) for path in re.finditer(rb"[^\0]+", output))

    def read(self, revision: Revision, path: str) -> bytes | None:
        """None if there is no such file. For one in Git LFS that was never fetched, its pointer."""
        content = (
            read_if_present(self.root / path) if revision.name is None else self._blob(revision.name, path)
        )
        if content and (pointer := _LFS_POINTER.match(content)):
            digest = pointer[1].decode()
            return read_if_present(self._lfs_objects / digest[:2] / digest[2:4] / digest) or content
        return content

    def merge_parents(self, path: str) -> Iterator[tuple[Revision, Revision]]:
        """Where the two sides of a file's conflict may be, the surest place first."""
        yield Revision("this branch", ":2"), Revision("the other branch", ":3")
        for head in _OTHER_HEADS:
            yield Revision("this branch", "HEAD"), Revision("the other branch", head)
        last = self._answer("log", "-1", "--format=%H", "--", f":(literal){path}")
        # The markers may have been committed.
        if last and snapshot_digest(self._blob(last, path)) == snapshot_digest(self.read(WORKING_TREE, path)):
            yield (
                Revision("the merge's first parent", f"{last}^1"),
                Revision("its second parent", f"{last}^2"),
            )

    def _revision(self, name: str) -> Revision:
        found = self._answer("rev-parse", "-q", "--verify", "--end-of-options", name)
        # In a second step, since `:/text` would take the suffix for a part of its text.
        if found and self._answer("rev-parse", "-q", "--verify", f"{found}^{{tree}}") and found.isalnum():
            return Revision(name, found)
        if self._is_shallow():
            raise GitError(f"This shallow clone does not have {name}; {_DEEPEN}.")
        raise GitError(f"git knows no revision {name}; check its spelling, or run `git fetch` to get it.")

    def _merge_base(self, old: Revision, new: Revision) -> Revision:
        assert old.name
        assert new.name
        if base := self._answer("merge-base", old.name, new.name):
            return Revision(f"{old.label} where they parted", base)
        if self._is_shallow():
            raise GitError(
                f"This shallow clone lacks the point where {old.label} and {new.label} part; {_DEEPEN}."
            )
        raise GitError(
            f"{old.label} and {new.label} have no commit in common; name them without the three dots."
        )

    def _is_shallow(self) -> bool:
        return self._answer("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def _lfs_objects(self) -> Path:
        common = self.root / self._answer("rev-parse", "--git-common-dir")
        return common / (self._answer("config", "lfs.storage") or "lfs") / "objects"

    def _blob(self, revision: str, path: str) -> bytes | None:
        requests, answers = self._objects.stdin, self._objects.stdout
        assert requests
        assert answers
        if "\n" in path:
            return _git(self.root, "cat-file", "blob", f"{revision}:{path}").stdout or None
        requests.write(os.fsencode(f"{revision}:{path}\n"))
        requests.flush()
        heading = answers.readline()
        if not heading:
            raise GitError(f"git could not read {path}; run `git fsck`, or `git fetch` in a partial clone.")
        found = re.fullmatch(rb"\w+ (\w+) (\d+)\n", heading)
        if not found:
            return None
        content = answers.read(int(found[2]))
        answers.read(1)
        return content if found[1] == b"blob" else None

    def _answer(self, *arguments: str) -> str:
        """Empty where git says no."""
        done = _git(self.root, *arguments)
        return "" if done.returncode else os.fsdecode(done.stdout).strip()

    def _output(self, *arguments: str) -> bytes:
        done = _git(self.root, *arguments)
        if done.returncode:
            raise _failure(done)
        return done.stdout


def _git(folder: Path, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
    # GIT_GLOB_PATHSPECS and its like would keep our patterns from matching.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_PATHSPECS")}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=environment, input=b"", capture_output=True, check=False
    )


def _failure(done: "subprocess.CompletedProcess[bytes]") -> GitError:
    return GitError(f"git failed: {' '.join(done.stderr.decode(errors='replace').split())}")
