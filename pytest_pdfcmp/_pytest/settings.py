"""The plugin's command-line flags and ini options."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_pdfcmp._model.errors import OptionError
from pytest_pdfcmp._model.geometry import Region
from pytest_pdfcmp._model.options import OptionArguments, Options, parse_regions

if TYPE_CHECKING:
    from pytest_pdfcmp._engine.approved_pdfs import ApprovedPdfs

DEFAULTS = pytest.StashKey[Options]()
DEFAULT_DIRNAME, DEFAULT_REPORT = "__snapshots__", "pdfcmp-report"

_QUOTED = re.compile(r"""r?(["']).*\1,?""")
_COMMENT = re.compile(r"\s[#;](?:\s|[a-z]{3,}(?:\s|$))|\s\s[#;]")


def add_options(parser: pytest.Parser) -> None:
    flag = parser.getgroup("pdfcmp").addoption
    flag(
        "--pdfcmp-report",
        metavar="DIR",
        help=f"Folder for the report on failed PDF assertions (default: {DEFAULT_REPORT})",
    )
    flag(
        "--pdfcmp-keep-going",
        action="store_true",
        help="Let a test run on past a PDF mismatch, and fail at its end",
    )
    # Native TOML configuration refuses a number for a string option, and pytest before 8.4 has no floats.
    number: Any = "float" if pytest.version_tuple[:2] >= (8, 4) else "string"
    ini = parser.addini
    ini("pdfcmp_ignore_text", "Regexes for text to ignore in PDFs, one a line", "linelist")
    ini("pdfcmp_ignore_regions", "Regions to ignore, one x,y,width,height[,page] a line", "linelist")
    ini("pdfcmp_only_regions", "The only regions to compare, one x,y,width,height[,page] a line", "linelist")
    ini("pdfcmp_pages", "Pages to compare, such as 1,3-5,8- or -1 for the last", "args")
    ini("pdfcmp_checks", "What to compare (default: all but metadata)", "args")
    ini("pdfcmp_text_tolerant", "Let changed text pass while it is similar enough", "bool", False)
    ini(
        "pdfcmp_threshold",
        "The text similarity that pdfcmp_text_tolerant needs",
        number,
        str(Options.threshold),
    )
    ini(
        "pdfcmp_position_tolerance",
        "How far words and marks may lie from their place, in points",
        number,
        str(Options.position_tolerance),
    )
    ini("pdfcmp_forbid", "Kinds of problem that fail an assertion by themselves, or all", "args")
    ini("pdfcmp_password", "Password for encrypted PDFs")
    ini("pdfcmp_keep_pdf", "Keep each approved PDF with its snapshot, for the close look", "bool", True)
    ini("pdfcmp_approved_dir", "Folder for the approved PDFs (default: beside each snapshot)")


def read_defaults(config: pytest.Config) -> Options:
    """Raises `pytest.UsageError`, naming the option, for any value that cannot work."""
    try:
        _ini(config, "keep_pdf")
        _refuse_folder_among_snapshots(config, _ini(config, "approved_dir"))
        pages, checks, forbid = (
            " ".join(map(str, _ini(config, name))) for name in ("pages", "checks", "forbid")
        )
        arguments: OptionArguments = {
            "ignore_text": _masks(config),
            "ignore_regions": _regions(config, "ignore_regions"),
            "only_regions": _regions(config, "only_regions"),
            "pages": pages or None,
            "checks": checks.replace(",", " ").split() or None,
            "text_tolerant": _ini(config, "text_tolerant"),
            "threshold": _ini(config, "threshold", float),
            "position_tolerance": _ini(config, "position_tolerance", float),
            "forbid": forbid.replace(",", " ").split() or None,
            "password": _ini(config, "password") or None,
        }
        return Options().updated(arguments)
    except OptionError as error:
        raise pytest.UsageError(f"In the pytest configuration, pdfcmp_{error}") from None


def _ini(config: pytest.Config, name: str, convert: Any = lambda value: value) -> Any:
    try:
        return convert(config.getini(f"pdfcmp_{name}"))
    except (TypeError, ValueError, pytest.UsageError) as error:
        # pytest's own message would show a password.
        raise OptionError(
            f"{name} takes text." if name == "password" else f"{name} cannot be read: {error}."
        ) from None


def _regions(config: pytest.Config, name: str) -> list[Region]:
    return parse_regions(name, [re.split("[#;]", str(line))[0] for line in _ini(config, name)])


def _refuse_folder_among_snapshots(config: pytest.Config, given: str) -> None:
    """syrupy and the search for unused snapshots take those folders for their own."""
    dirname = Path(config.option.snapshot_dirname)
    folder = (config.rootpath / given).resolve()
    if dirname.is_absolute():
        is_inside = folder.is_relative_to(dirname.resolve())
    else:
        names = "/".join(name for name in dirname.parts if name != "..")
        is_inside = f"/{names}/".lower() in f"/{relative(folder, config.rootpath.resolve())}/".lower()
    if given and is_inside:
        raise OptionError(f"approved_dir must lie outside {dirname}, and {given} does not.")


def _masks(config: pytest.Config) -> list[str]:
    """In an ini file, quotes and a trailing comment would join the regex, which then never matches."""
    masks: list[str] = _ini(config, "ignore_text")
    for mask in masks if not config.inipath or config.inipath.suffix != ".toml" else ():
        if _QUOTED.fullmatch(mask):
            raise OptionError(
                f'ignore_text has quotes around {mask}; leave them out, or write ["] to match one.'
            )
        if _COMMENT.search(mask):
            raise OptionError(
                f"ignore_text has a comment in {mask}; give it a line of its own, or write [#] to match a #."
            )
    return masks


def report_folder(config: pytest.Config) -> Path:
    given: str | None = config.option.pdfcmp_report
    return (
        config.invocation_params.dir / Path(given).expanduser() if given else config.rootpath / DEFAULT_REPORT
    )


def kept_pdfs(config: pytest.Config) -> "ApprovedPdfs":
    from pytest_pdfcmp._engine.approved_pdfs import ApprovedPdfs

    folder: str = config.getini("pdfcmp_approved_dir")
    return ApprovedPdfs(config.rootpath, config.rootpath / folder if folder else None)


def relative(path: Path, root: Path) -> str:
    """With forward slashes, and from the root where it lies within that."""
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
