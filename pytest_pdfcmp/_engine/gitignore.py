"""Works out the lines that make git see approved PDFs. The rules are the project's, so none is edited."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

# Git answers at once, unless a network drive or a file system monitor hangs.
MAX_GIT_SECONDS = 20


def advice(root: Path, pdfs: Sequence[Path], patterns: Sequence[str], own_levels: int) -> str:
    """One line, which is empty unless git ignores one of the PDFs.

    `patterns` match what must be committed in a PDF's folder, the PDFs first. `own_levels` counts
    the folders, from a PDF's upwards, that hold nothing but snapshot files.
    """
    try:
        top = _top(root)
        # One path outside the repository, or behind a link, would make git refuse them all.
        ignored = _ignored(top, [pdf for pdf in map(Path.resolve, pdfs) if pdf.is_relative_to(top)])
        if not ignored:
            return ""
        lines: dict[Path, dict[str, None]] = defaultdict(dict)
        for file, line in _lines(top, ignored, patterns, own_levels):
            lines[file][line] = None
    except (OSError, subprocess.SubprocessError):  # No git, or no repository.
        return ""
    steps = [_step(Path(os.path.relpath(file, root.resolve())), list(lines[file])) for file in lines]
    return f"git ignores the approved PDF {ignored[0].name}, so other checkouts will fail. {' '.join(steps)}"


def _step(file: Path, lines: Sequence[str]) -> str:
    if len(lines) == 1:
        return f"Add this line to the end of {file.as_posix()}: {lines[0]}"
    return f"Add these lines to the end of {file.as_posix()}: " + " ".join(f"`{line}`" for line in lines)


def _folders_between(top: Path, file: Path) -> list[Path]:
    return [folder for folder in reversed(file.parents) if top in folder.parents]


def _lines(
    top: Path, pdfs: Sequence[Path], patterns: Sequence[str], own_levels: int
) -> Iterator[tuple[Path, str]]:
    """Each with the .gitignore that it belongs in, in the order that git needs."""
    chains = {pdf.parent: _folders_between(top, pdf) for pdf in pdfs}
    paths: list[Path] = []
    for folder, chain in chains.items():
        paths += chain
        for pattern in patterns:
            paths += folder.glob(pattern)
    # Without the index, since git calls no folder ignored that has a tracked file.
    ignored = set(_ignored(top, paths, "--no-index"))
    for folder, chain in chains.items():
        # Git never looks inside an ignored folder, so each one on the way down is let in first.
        for parent in filter(ignored.__contains__, chain):
            file = _deciding_file(top, parent.parent)
            yield file, f"!{_anchored(parent, file)}"
            if parent not in chain[-own_levels:]:
                file = _deciding_file(top, parent)
                yield file, f"{_anchored(parent, file)}*"
        file = _deciding_file(top, folder)
        for pattern in patterns:
            if not ignored.isdisjoint(folder.glob(pattern)):
                # This one would match the project's other PDFs too.
                yield file, f"!{_anchored(folder, file) if pattern == '*.pdf' else ''}{pattern}"


def _deciding_file(top: Path, folder: Path) -> Path:
    """The last line of the nearest .gitignore overrules every other rule on what a folder holds."""
    files = [path / ".gitignore" for path in (folder, *folder.parents) if path.is_relative_to(top)]
    return next((file for file in files if file.is_file()), files[-1])


def _anchored(folder: Path, file: Path) -> str:
    """A pattern for this very folder, in that .gitignore."""
    names = folder.relative_to(file.parent).parts
    return "/" + "".join(re.sub(r"[\\*?\[]", r"\\\g<0>", name) + "/" for name in names)


def _top(root: Path) -> Path:
    done = _git(root, "rev-parse", "--show-toplevel")
    done.check_returncode()
    return Path(os.fsdecode(done.stdout.removesuffix(b"\n"))).resolve()


def _ignored(folder: Path, paths: Iterable[Path], *flags: str) -> list[Path]:
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    answer = _git(folder, "check-ignore", "--stdin", "-z", *flags, given=names).stdout
    return [Path(os.fsdecode(name)) for name in answer.split(b"\0")[:-1]]


def _git(folder: Path, *arguments: str, given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(
        ["git", *arguments],
        input=given,
        cwd=folder,
        capture_output=True,
        timeout=MAX_GIT_SECONDS,
        check=False,
    )
