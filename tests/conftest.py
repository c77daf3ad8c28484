import compileall
import gc
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from collections import Counter
from pathlib import Path

import pytest
from documents import drawn, text_page, writing
from forking import CAN_FORK, TIMEOUT_SECONDS, run_module
from hypothesis import HealthCheck, settings
from producers import CHROMIUM

import pytest_pdfcmp
from pytest_pdfcmp._engine.worker_main import OBJECTS_PER_COLLECTION
from pytest_pdfcmp._engine.workers import WORKERS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

PLUGIN_FLAGS = {
    "-n": "xdist",
    "--cov": "pytest_cov",
    "--disable-socket": "pytest_socket",
    "--forked": "pytest_forked",
    "--reruns": "rerunfailures",
    "--retries": "pytest-retry",
}


def pytest_configure():
    # Hundreds of processes import the package, and an environment may forbid them to cache its bytecode.
    compileall.compile_dir(Path(pytest_pdfcmp.__file__).parent, quiet=2)


def pytest_collection_finish():
    # Otherwise each comparison has the collector search all the tests and their libraries again.
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """Neighbouring tests share cached PDFs, and work stealing keeps them in one process."""
    from xdist.scheduler import WorkStealingScheduling

    return WorkStealingScheduling(config, log) if config.getvalue("dist") == "load" else None


class Project:
    """A user's project, in which pytest runs as a process of its own. It starts with a.pdf and b.pdf."""

    def __init__(self, pytester, may_fork):
        self.may_fork, self.run_count = may_fork, 0
        self.pytester, self.path = pytester, pytester.path
        self.write("pytest.ini", "[pytest]\n")
        self.write("a.pdf", drawn(writing("Invoice total 1,204.50 EUR")))
        self.write("b.pdf", drawn(writing("Invoice total 1,284.50 EUR")))

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(content).encode() if isinstance(content, str) else content)
        return path

    def tests(self, source, name="test_pdf.py"):
        return self.write(name, "import os, pytest\n" + textwrap.dedent(source))

    def one_test(self, arguments='"a.pdf"'):
        self.tests(f"def test_invoice(assert_pdf_matches):\n    assert_pdf_matches({arguments})\n")

    def change_a(self):
        self.write("a.pdf", (self.path / "b.pdf").read_bytes())

    def run(self, *arguments, plugins=()):
        """Only plugins that are named, or whose flags are given, are loaded: the rest slow each run."""
        needed = [
            name for flag, name in PLUGIN_FLAGS.items() if any(word.startswith(flag) for word in arguments)
        ]
        loading = [word for name in ("syrupy", "pdfcmp", *needed, *plugins) for word in ("-p", name)]
        if not self.may_fork:
            return self.pytester.runpytest_subprocess(*loading, *arguments, timeout=TIMEOUT_SECONDS)
        temporary = self.path / f"runpytest-{self.run_count}"
        self.run_count += 1
        start = time.monotonic()
        done = run_module("pytest", [f"--basetemp={temporary}", *loading, *arguments], Path.cwd())
        print(done.stdout)
        print(done.stderr, file=sys.stderr)
        lines = done.stdout.splitlines(), done.stderr.splitlines()
        return pytest.RunResult(done.returncode, *lines, time.monotonic() - start)

    def approve(self, *arguments, plugins=()):
        result = self.run("--snapshot-update", *arguments, plugins=plugins)
        assert result.ret == 0
        return self.snapshots()

    def change_footers(self, count, odd):
        """Approves so many tests, and runs them with another footer. One has another total too."""
        self.tests(f"""
            @pytest.mark.parametrize("key", [f"{{n:02}}" for n in range({count})])
            def test_pdf(assert_pdf_matches, key):
                assert_pdf_matches(f"{{key}}.pdf")
        """)
        for number in range(count):
            self.write(f"{number:02}.pdf", drawn(text_page(number, footer="Tel 555 0100")))
        self.approve()
        for number in range(count):
            total = "1,284.50" if number == odd else "1,204.50"
            self.write(f"{number:02}.pdf", drawn(text_page(number, total, "Tel 555 0199")))
        return self.run()

    def snapshots(self):
        files = (file for file in self.path.rglob("*.pdfsnap") if "pdfcmp-files" not in file.parts)
        return {file.name: file.read_bytes() for file in files}

    def stored(self):
        """Every snapshot and approved PDF."""
        pdfs = {file.name: file.read_bytes() for file in self.path.rglob("*.approved.pdf")}
        return self.snapshots() | pdfs

    def failures(self):
        return json.loads((self.report / "report.json").read_text())["failures"]

    def html(self):
        return (self.report / "index.html").read_text(encoding="utf-8")

    @property
    def approved_pdf(self):
        return self.snapshot.with_suffix(".approved.pdf")

    @property
    def snapshot(self):
        return self.path / "__snapshots__" / "test_pdf" / "test_invoice.pdfsnap"

    @property
    def report(self):
        return self.path / "pdfcmp-report"

    def pdfcmp(self, *arguments, folder=""):
        if self.may_fork:
            return run_module("pytest_pdfcmp", arguments, self.path / folder)
        command = [sys.executable, "-m", "pytest_pdfcmp", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.path / folder, input="", capture_output=True, encoding="utf-8", check=False
        )

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Approve")

    def git(self, *arguments, check=True):
        identity = (
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        )
        command = ["git", *identity, *arguments]
        return subprocess.run(
            command, cwd=self.path, capture_output=True, encoding="utf-8", check=check
        ).stdout


@pytest.fixture
def repository(project, monkeypatch):
    """A project in git, on the branch main."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    project.write(".gitignore", "__pycache__\n.pytest_cache\nrunpytest*\nstd*\n/*.pdf\n*.html\n")
    project.git("init", "-b", "main")
    return project


@pytest.fixture
def project(pytester, monkeypatch, request):
    for name in (
        "GITHUB_STEP_SUMMARY",
        "CI",
        "PYTEST_XDIST_WORKER",
        "PYTEST_XDIST_WORKER_COUNT",
        "FORCE_COLOR",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Project(pytester, CAN_FORK and not request.node.get_closest_marker("fresh_processes"))


@pytest.fixture
def tasks_run(monkeypatch):
    """Counts the jobs that this process gives its workers, by their task's name."""
    counts, run = Counter(), WORKERS.run

    def counted(jobs):
        counts.update(job.run.func.__name__ for job in jobs)
        return run(jobs)

    monkeypatch.setattr(WORKERS, "run", counted)
    return counts


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def browse(chromium):
    page = chromium.new_page()
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request))

    def browse(folder, missing=None):
        page.on("requestfailed", lambda request: request.url == missing or trouble.append(request))
        page.goto((folder / "index.html").as_uri())
        return page

    yield browse
    page.close()
    assert not trouble
