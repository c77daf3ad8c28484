"""Finds the snapshots whose test or assertion is really gone. When in doubt, a snapshot stays."""

import ast
import json
import re
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import pytest

from pytest_pdfcmp._model.files import SNAPSHOT_SUFFIX, STAGING_FOLDERS
from pytest_pdfcmp._pytest import store
from pytest_pdfcmp._pytest.names import format_1_owner_name, owner_name, owner_of, safe_owner, snapshot_folder
from pytest_pdfcmp._pytest.report_data import ReportData
from pytest_pdfcmp._pytest.settings import kept_pdfs

# In seconds. A half-written file this old was left by a run that was killed.
STALE_AGE = 600
# In levels below pytest's root folder: how far the snapshots of a moved module are looked for.
MAX_TEST_DEPTH = 12

_OUTPUT_KEY = "pdfcmp_unused"
_ORDINARY_ENDINGS = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class UnusedSnapshots:
    """Follows what was collected and what passed. Under xdist, workers vote and the controller acts."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.dirname: str = config.option.snapshot_dirname
        self.used: set[Path] = set()
        self._items: dict[Path, list[pytest.Item]] = defaultdict(list)
        self._folders: list[Path] = []
        self._listed: set[pytest.Collector] = set()
        self._collected: set[pytest.Collector] = set()
        self._passed: dict[str, bool] = {}
        self._is_clean: dict[str, bool] = {}
        self._in_doubt = False
        self._unused: set[Path] = set()
        self._accounted_for: set[str] = set()
        self.deleted: list[Path] = []
        self.owners = cache(self._owners)
        """For a module, its tests by each name that their snapshots may have."""
        self._listing = lru_cache(maxsize=1)(_snapshots_by_owner)

    def snapshots_of(self, owners: Iterable[str], folder: Path) -> list[Path]:
        """Sorted. The folder is listed again only when it has changed, not for each failing test."""
        try:
            listing = self._listing(folder, folder.stat().st_mtime_ns)
        except OSError:
            return []
        return sorted(chain.from_iterable(listing.get(owner, ()) for owner in owners))

    def _owners(self, module: Path) -> dict[str, pytest.Item]:
        items = self._items[module]
        owners = {owner_name(item): item for item in items}
        # An older name that two tests shared is neither's.
        older = {format_1_owner_name(item): item for item in items}
        counts = Counter(map(format_1_owner_name, items))
        return {name: item for name, item in older.items() if counts[name] == 1} | owners

    def left_behind(self, module: Path, missing: Path) -> Iterator[Path]:
        """The snapshots that a test of this module may have had under another name or in another module."""
        yield from self._of_gone_tests(module, sorted(missing.parent.glob(f"*{SNAPSHOT_SUFFIX}")))
        for folder, other in self._snapshot_folders.items():
            if other is None:
                yield from folder.glob(f"*{SNAPSHOT_SUFFIX}")
            elif folder != missing.parent and (folder / missing.name).is_file():
                with suppress(OSError, SyntaxError):
                    yield from self._of_gone_tests(other, [folder / missing.name])

    @cached_property
    def _snapshot_folders(self) -> dict[Path, Path | None]:
        """All those of the project, each with its module if that is still there."""
        from pytest_pdfcmp._engine.approved_pdfs import project_folders

        folders: dict[Path, Path | None] = {}
        for folder, files in (
            project_folders(self.config.rootpath, MAX_TEST_DEPTH) if self._has_own_folders else ()
        ):
            modules = {
                Path(name).stem.lower(): folder / name
                for name in sorted(files, key=lambda n: n.endswith(".py"))
            }
            for snapshots in (folder / self.dirname).glob("*/"):
                folders[snapshots] = modules.get(snapshots.name.lower())
        return folders

    @property
    def _has_own_folders(self) -> bool:
        """Any other can be shared by modules that this run knows nothing of."""
        return not Path(self.dirname).anchor and ".." not in Path(self.dirname).parts

    def _of_gone_tests(self, module: Path, files: list[Path]) -> Iterator[Path]:
        """A test that is in the source but was not collected depends on something this machine lacks."""
        items = self._items.get(module, [])
        owners = self.owners(module) if items else {}
        names = owners.keys() | set(map(format_1_owner_name, items))
        files = [file for file in files if owner_of(file) not in names]
        if not files or module.suffix != ".py":
            return
        present = {_function_of(owner) for owner, item in owners.items() if not _has_no_parameters(item)}
        defined = _defined_names(module) - {node.name for node in self._collected if node.path == module}
        if "*" in defined and not items:
            return  # Only collecting it would tell which tests it imports.
        for file in files:
            function = _function_of(owner_of(file))
            if function in present or defined.isdisjoint([function, function.partition(".")[0]]):
                yield file

    def tests_of_whole_modules(self) -> dict[Path, set[str]]:
        unfinished = {collector.path for collector in self._listed - self._collected}
        tests = {}
        for path, items in self._items.items():
            if path not in unfinished:
                tests[path] = {item.nodeid for item in items}
        return tests

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        # Innermost, to see every test before --lf drops some.
        report = yield
        self._listed.add(collector)
        self._in_doubt |= report.failed
        if isinstance(collector, pytest.Directory):
            if report.passed:
                self._folders.append(collector.path)
        elif report.passed and report.result is not None and not isinstance(collector, pytest.Session):
            self._collected.add(collector)
            self._listed.update(node for node in report.result if isinstance(node, pytest.Collector))
            self._items[collector.path] += [node for node in report.result if isinstance(node, pytest.Item)]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Only the process that ran a test knows which snapshots it used, and that may be another.
        if report_data := ReportData.of(report):
            self.used.update(map(Path, report_data.used))
            if report_data.lists_all_used:
                self._accounted_for.add(report.nodeid)
        is_clean = report.passed and not hasattr(report, "wasxfail")
        if report.when == "setup":
            self._is_clean[report.nodeid] = is_clean
            self._passed[report.nodeid] = False
        else:
            self._is_clean[report.nodeid] = self._is_clean.get(report.nodeid, False) and is_clean
            self._passed[report.nodeid] = report.when == "teardown" and self._is_clean[report.nodeid]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        output = getattr(node, "workeroutput", {}).get(_OUTPUT_KEY)
        if output is None:
            self._in_doubt = True
            return
        votes = json.loads(output)
        self._in_doubt |= votes["in_doubt"]
        self._unused.update(map(Path, votes["unused"]))
        self.used.update(map(Path, votes["used"]))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        option = self.config.option
        self._in_doubt |= (
            bool(session.shouldstop or session.shouldfail) or exitstatus not in _ORDINARY_ENDINGS
        )
        self._in_doubt |= any(
            getattr(option, flag, False)
            for flag in ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")
        )
        if not self._in_doubt:
            self._unused.update(self._candidates(session))
        if (output := getattr(self.config, "workeroutput", None)) is not None:
            votes = {"unused": list(map(str, self._unused)), "used": list(map(str, self.used))}
            output[_OUTPUT_KEY] = json.dumps(votes | {"in_doubt": self._in_doubt})
        elif self._unused and not self._in_doubt and store.unused_can_be_judged(self.config):
            self._delete_or_report(session)
        if output is None and option.update_snapshots:
            self._sweep_partial_files()

    def _sweep_partial_files(self) -> None:
        kept = kept_pdfs(self.config)
        folders = {path.parent for path in self.used} | {kept.path(path).parent for path in self.used}
        for folder in folders:
            for partial in folder.glob(STAGING_FOLDERS):
                with suppress(OSError):
                    if time.time() - partial.stat().st_mtime > STALE_AGE:
                        shutil.rmtree(partial)

    def _delete_or_report(self, session: pytest.Session) -> None:
        # Where case is ignored, a file can be in use under another spelling than its own.
        in_use = {str(path).lower(): path for path in self.used if path.exists()}
        unused = sorted(
            file
            for file in self._unused - self.used
            if file.exists()
            and not (str(file).lower() in in_use and file.samefile(in_use[str(file).lower()]))
        )
        option = self.config.option
        if option.update_snapshots and not option.no_cleanup:
            unused = self.deleted = [file for file in unused if self._delete(file)]
        elif unused and not option.update_snapshots and not option.warn_unused_snapshots:
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        store.add_unused_to_summary(self.config, unused)

    def _delete(self, file: Path) -> bool:
        with suppress(OSError):
            kept_pdfs(self.config).delete(file)
        return not file.exists()

    def _candidates(self, session: pytest.Session) -> Iterator[Path]:
        selected = {item.nodeid for item in session.items}
        unfinished = {collector.path for collector in self._listed - self._collected}
        is_own_folder = self._has_own_folders
        for module, items in self._items.items():
            if files := list(snapshot_folder(module, self.dirname).glob(f"*{SNAPSHOT_SUFFIX}")):
                is_whole = (
                    is_own_folder and module not in unfinished and all(i.nodeid in selected for i in items)
                )
                yield from self._unused_in_module(module, files, is_whole)
        collected = chain.from_iterable(self._items.values())
        if is_own_folder and all(item.nodeid in selected for item in collected):
            yield from self._of_deleted_modules()

    def _unused_in_module(self, module: Path, files: list[Path], is_whole: bool) -> Iterator[Path]:
        owners = self.owners(module)
        shared_names = set(map(format_1_owner_name, self._items[module])) - owners.keys()
        if is_whole:
            yield from self._of_gone_tests(module, files)
        for file in files:
            owner = owner_of(file)
            if item := owners.get(owner):
                if self._passed.get(item.nodeid) and item.nodeid in self._accounted_for:
                    yield file
                elif item.nodeid in self._passed:
                    self.used.add(file)
            elif owner in shared_names:
                tests = [test for test in self._items[module] if format_1_owner_name(test) == owner]
                if all(
                    (file.parent / file.name.replace(owner, owner_name(test), 1)).exists() for test in tests
                ):
                    yield file

    def _of_deleted_modules(self) -> Iterator[Path]:
        asked_for = [
            (self.config.invocation_params.dir / argument).resolve() for argument in self.config.args
        ]
        for folder in self._folders:
            files = list((folder / self.dirname).glob(f"*/*{SNAPSHOT_SUFFIX}"))
            if files and any(folder.resolve().is_relative_to(path) for path in asked_for):
                modules = {path.stem.lower() for path in folder.iterdir() if not path.is_dir()}
                yield from (file for file in files if file.parent.name.lower() not in modules)


def _snapshots_by_owner(folder: Path, _modified: int) -> dict[str, list[Path]]:
    """The time at which the folder was modified serves only as a cache key."""
    files = defaultdict(list)
    for file in folder.glob(f"*{SNAPSHOT_SUFFIX}"):
        files[owner_of(file)].append(file)
    return files


def _function_of(owner: str) -> str:
    return re.split(r"[\[~]", owner)[0]


def _has_no_parameters(item: pytest.Item) -> bool:
    """pytest stands one placeholder in for a test whose list of parameters is empty."""
    return any(
        str(mark.kwargs.get("reason")).startswith("got empty parameter set") for mark in item.own_markers
    )


def _defined_names(module: Path) -> set[str]:
    """Its functions, classes, methods, variables and imports, under whatever condition."""

    def walk(node: ast.AST, prefix: str) -> Iterator[str]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                yield _function_of(safe_owner(prefix + child.name))
            elif isinstance(child, ast.alias):
                yield prefix + (child.asname or child.name)
            elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
                yield prefix + child.id
            elif isinstance(child, ast.ClassDef):
                yield prefix + child.name
                yield from walk(child, f"{prefix}{child.name}.")
            else:
                yield from walk(child, prefix)

    return set(walk(ast.parse(module.read_bytes()), "")) if module.suffix == ".py" else set()
