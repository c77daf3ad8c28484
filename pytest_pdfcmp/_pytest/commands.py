"""The commands that approve a failed assertion, with whatever of this run's flags they need."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_pdfcmp._model.files import digest_of, snapshot_digest
from pytest_pdfcmp._pytest.settings import DEFAULT_DIRNAME, relative, report_folder
from pytest_pdfcmp._report.commands import command

if TYPE_CHECKING:
    from pytest_pdfcmp._engine.reader import Reader
    from pytest_pdfcmp._report.findings import Finding


def failure_id(
    config: pytest.Config,
    snapshot: Path,
    stored: bytes | None,
    actual: "Reader",
    findings: "Sequence[Finding]",
) -> str:
    """Names what is shown, so that an earlier run's command accepts nothing else. Safe as a file name."""
    name = re.sub(r"[^\w-]+", "-", snapshot.stem, flags=re.ASCII)[:40].strip("-")
    digest = digest_of(
        relative(snapshot, config.rootpath),
        snapshot_digest(stored) or "",
        actual.source.sha256,
        json.dumps(actual.options.recorded()),
        *(finding.key for finding in findings),
    )
    return f"{name}-{digest[:12]}"


def dirname_flags(config: pytest.Config) -> list[str]:
    dirname = config.option.snapshot_dirname
    return [] if dirname == DEFAULT_DIRNAME else [f"--snapshot-dirname={Path(dirname).as_posix()}"]


def report_command(config: pytest.Config, verb: str, *arguments: str) -> str:
    """A `pdfcmp` command on this run's report."""
    folder = relative(report_folder(config), config.invocation_params.dir)
    return command("pdfcmp", verb, folder, *arguments, *dirname_flags(config))


def update_command(item: pytest.Item) -> str:
    config = item.config
    flags = dirname_flags(config)
    if config.option.inifilename:
        flags += ["-c", str(config.option.inifilename)]
    for setting in config.option.override_ini or ():
        if setting.startswith("pdfcmp_") and not setting.startswith("pdfcmp_password"):
            flags += ["-o", setting]
    module = item.path
    with suppress(ValueError):  # On Windows, another drive has no relative path.
        module = Path(os.path.relpath(module, config.invocation_params.dir))
    test = "".join([module.as_posix(), *item.nodeid.partition("::")[1:]])
    return command("pytest", "--snapshot-update", *flags, test)
