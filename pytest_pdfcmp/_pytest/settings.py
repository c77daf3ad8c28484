"""The plugin's command-line flag and ini options."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from pytest_pdfcmp._model.errors import OptionError
from pytest_pdfcmp._model.options import OptionArguments, Options, parse_pages, parse_region
from pytest_pdfcmp._pytest.approved import ApprovedStore

DEFAULTS = pytest.StashKey[Options]()
_APPROVED = pytest.StashKey[ApprovedStore]()


def add_options(parser: pytest.Parser) -> None:
    parser.getgroup("pdfcmp").addoption(
        "--pdfcmp-report",
        metavar="DIR",
        help="Folder for the report on failed PDF assertions (default: pdfcmp-report)",
    )
    parser.addini("pdfcmp_ignore_text", "Regexes for text to ignore in PDFs, one a line", "linelist")
    parser.addini(
        "pdfcmp_ignore_regions", "Regions to ignore, one x,y,width,height[,page] a line", "linelist"
    )
    parser.addini("pdfcmp_pages", "Pages to compare, such as 1,3-5", "args")
    parser.addini("pdfcmp_checks", "What to compare (default: all but metadata)", "args")
    parser.addini("pdfcmp_text_tolerant", "Let changed text pass while it is similar enough", "bool", False)
    # Native TOML configuration refuses a number for a string option, and pytest before 8.4 has no floats.
    number: Any = "float" if pytest.version_tuple[:2] >= (8, 4) else "string"
    parser.addini("pdfcmp_threshold", "The text similarity that pdfcmp_text_tolerant needs", number, "0.95")
    parser.addini("pdfcmp_password", "Password for encrypted PDFs")
    parser.addini("pdfcmp_approved_dir", "Folder for approved PDFs (default: in pytest's cache)")


def read_defaults(config: pytest.Config) -> Options:
    try:
        pages, checks = (" ".join(map(str, config.getini(f"pdfcmp_{name}"))) for name in ("pages", "checks"))
        arguments: OptionArguments = {
            "ignore_text": config.getini("pdfcmp_ignore_text"),
            "ignore_regions": [parse_region(str(line)) for line in config.getini("pdfcmp_ignore_regions")],
            "pages": parse_pages(pages) or None,
            "checks": checks.replace(",", " ").split() or None,
            "text_tolerant": config.getini("pdfcmp_text_tolerant"),
            "threshold": _threshold(config),
            "password": config.getini("pdfcmp_password") or None,
        }
        return Options().updated(arguments)
    except OptionError as error:
        raise pytest.UsageError(f"In the pytest configuration, pdfcmp_{error}") from None
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"A pdfcmp_ option in the pytest configuration is wrong: {error}") from None


def _threshold(config: pytest.Config) -> float:
    try:
        return float(config.getini("pdfcmp_threshold"))
    except (TypeError, ValueError, pytest.UsageError) as error:
        raise OptionError(f"threshold takes a number from 0 to 1 ({error}).") from None


def report_folder(config: pytest.Config) -> Path:
    given: str | None = config.option.pdfcmp_report
    return (
        config.invocation_params.dir / Path(given).expanduser()
        if given
        else config.rootpath / "pdfcmp-report"
    )


def approved_store(config: pytest.Config) -> ApprovedStore:
    if _APPROVED not in config.stash:
        committed: str = config.getini("pdfcmp_approved_dir")
        folder = config.rootpath / committed if committed else None
        if not committed and hasattr(config, "cache"):
            with suppress(OSError):
                folder = config.cache.mkdir("pdfcmp-approved")
        config.stash[_APPROVED] = ApprovedStore(config.rootpath, folder, bool(committed))
    return config.stash[_APPROVED]
