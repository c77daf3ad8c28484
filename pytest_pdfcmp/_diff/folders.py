"""Compares the PDFs of two folders, paired by their paths within them."""

import os
import unicodedata
from contextlib import ExitStack
from pathlib import Path

from pytest_pdfcmp._diff.changeset import Changeset
from pytest_pdfcmp._engine.comparing import check_documents, check_until_first_change
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.same_bytes import differ_only_in_dates
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.errors import OptionError, PdfcmpError, UnreadablePdf
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._report.progress import ProgressLine


def compare_folders(
    old: Path, new: Path, options: Options, changeset: Changeset, progress: ProgressLine, *, fail_fast: bool
) -> None:
    olds, news = _pdfs_in(old), _pdfs_in(new)
    names = sorted(olds.keys() | news.keys())
    if not names:
        raise PdfcmpError(f"Neither {old} nor {new} holds a PDF.")
    changeset.old_label, changeset.new_label = str(old), str(new)
    for count, name in enumerate(names, 1):
        progress.count_files("PDF", count, len(names))
        try:
            with ExitStack() as files:
                before, after = (
                    Reader(files.enter_context(spooled(side[name])), options, progress)
                    if name in side
                    else None
                    for side in (olds, news)
                )
                _add(name, before, after, changeset, fail_fast=fail_fast)
        except (UnreadablePdf, OptionError) as error:
            changeset.add_trouble(name, f"could not be compared: {str(error).removesuffix('.')}")
        if fail_fast and changeset.has_differences:
            return


def _add(name: str, old: Reader | None, new: Reader | None, changeset: Changeset, *, fail_fast: bool) -> None:
    if old and new:
        if not differ_only_in_dates(old.source, new.source):
            check = check_until_first_change if fail_fast else check_documents
            changeset.add_comparison(name, check(old, new), old, new)
    elif new:
        changeset.add_new(name, new)
    elif old:
        changeset.add_removed(name, old)


def _pdfs_in(folder: Path) -> dict[str, Path]:
    """macOS stores accents apart from their letters, and leaves `._` files on foreign disks."""
    paths = {}
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        within = Path(parent).relative_to(folder)
        # A link to a folder on the way here would never end.
        on_the_way = {(folder / step).resolve() for step in (within, *within.parents)}
        folders[:] = [name for name in folders if Path(parent, name).resolve() not in on_the_way]
        for path in (within / name for name in names):
            if path.suffix.lower() == ".pdf" and not path.name.startswith("._"):
                paths[path.as_posix()] = folder / path
    found = {}
    for name, path in sorted(paths.items()):
        composed = unicodedata.normalize("NFC", name)
        # Other systems can hold both spellings.
        found[name if composed in paths or composed in found else composed] = path
    return found


def _refuse(error: OSError) -> None:
    raise PdfcmpError(f"{error.filename} cannot be read: {error.strerror}.")
