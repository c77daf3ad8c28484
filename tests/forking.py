"""Runs `python -m MODULE` in a fork of a process that has done the imports, which are most of a short run.

Each run is still a process of its own, with workers of its own. Only Linux forks: Windows cannot, and the
system libraries of macOS do not survive it.
"""

import atexit
import gc
import importlib
import inspect
import json
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

CAN_FORK = sys.platform == "linux"
# Python reads these as it starts, so a fork cannot take other values.
STARTUP_VARIABLES = ("PYTHON", "LC_", "LANG", "TZ", "PYTEST_DISABLE_PLUGIN_AUTOLOAD")
# pytest sets these during a run, and no worker reads them.
RUN_VARIABLES = ("PYTEST_CURRENT_TEST", "PYTEST_VERSION")
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Further workers start as they do for a user.
FORKED_WORKERS = 2
TIMEOUT_SECONDS = 180


def run_module(module, arguments, folder):
    """As `subprocess.run`, with no input and with the output as text."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    server = _server(frozenset(item for item in os.environ.items() if item[0].startswith(STARTUP_VARIABLES)))
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [str(Path(scratch, name)) for name in ("stdout", "stderr")]
        try:
            print(
                json.dumps([command[2:], str(folder), dict(os.environ), outputs]),
                file=server.stdin,
                flush=True,
            )
            status = int(server.stdout.readline())
        except BaseException:
            _server.cache_clear()  # Its answer would be taken for that of the next run.
            raise
        if status == -signal.SIGALRM:
            raise subprocess.TimeoutExpired(command, TIMEOUT_SECONDS)
        return subprocess.CompletedProcess(command, status, *(Path(o).read_text("utf-8") for o in outputs))


@cache
def _server(startup_variables):
    server = subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd="/",
        env=os.environ | ONE_THREAD,
    )
    atexit.register(server.communicate)
    return server


def _import_everything():
    from _pytest.config import default_plugins

    import pytest_pdfcmp

    names = [module.name for module in pkgutil.walk_packages(pytest_pdfcmp.__path__, "pytest_pdfcmp.")]
    names.remove("pytest_pdfcmp.__main__")
    names += [f"_pytest.{name}" for name in default_plugins]
    for name in (
        *names,
        "pdb",
        "unittest",
        "pdfplumber",
        "zxingcpp",
        "filelock",
        "PIL.PngImagePlugin",
    ):
        importlib.import_module(name)
    with suppress(ImportError):  # pytest needs it only since 8.4.
        importlib.import_module("pygments.lexers.python")
    # Otherwise pytest warns that it is too late to rewrite their assertions.
    for name in ("syrupy", "pytest_pdfcmp"):
        sys.modules[name].__doc__ = "PYTEST_DONT_REWRITE"


def _fill_caches():
    """With what every failing run would work out again: the report's templates, and each module's file."""
    from pytest_pdfcmp._report import html

    for template in Path(html.__file__).with_name("templates").iterdir():
        html._environment().get_template(template.name)
    inspect.getmodule(_fill_caches.__code__)


def _wait_for_request():
    """Returns only in a fork."""
    with os.fdopen(os.dup(0)) as requests, os.fdopen(os.dup(1), "w") as answers:
        for line in requests:
            pid = os.fork()
            if not pid:
                return json.loads(line)
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), file=answers, flush=True)
    os._exit(0)


class ForkedWorker:
    """A worker that is forked before the run can patch anything, with what the engine uses of `Popen`."""

    def __init__(self):
        from pytest_pdfcmp._engine.worker_main import serve

        (requests, to_worker), (from_worker, answers) = os.pipe(), os.pipe()
        self.parent, self.returncode = os.getpid(), None
        self.pid = os.fork()
        if not self.pid:
            try:
                for source, target in ((requests, 0), (answers, 1), (answers, 2)):
                    os.dup2(source, target)
                os.closerange(3, max(requests, to_worker, from_worker, answers) + 1)
                os.chdir("/")
                serve()
            finally:
                os._exit(1)
        os.close(requests)
        os.close(answers)
        self.stdin, self.stdout = os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb")

    def kill(self):
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self):
        if self.returncode is None:
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.returncode


def _offer_forked_workers():
    from pytest_pdfcmp._engine import worker_process

    def settings():
        variables = {name: value for name, value in os.environ.items() if name not in RUN_VARIABLES}
        return os.getpid(), sys.executable, variables

    def start(*arguments, **options):
        if unused and settings() == settings_at_fork:
            return unused.pop()
        return subprocess.Popen(*arguments, **options)

    def stop_unused():
        for worker in unused:
            if worker.parent == os.getpid():
                worker.kill()
                worker.wait()

    unused, settings_at_fork = [ForkedWorker() for _ in range(FORKED_WORKERS)], settings()
    atexit.register(stop_unused)
    worker_process.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start})


def _run(command, folder, environment, outputs):
    for descriptor, path in enumerate([os.devnull, *outputs]):
        with Path(path).open("wb" if descriptor else "rb") as file:
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    os.chdir(folder)
    _offer_forked_workers()
    sys.path.insert(0, folder)
    sys.argv = command
    signal.alarm(TIMEOUT_SECONDS)
    try:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if not isinstance(ending.code, int):
            raise
        # Python's own way out would free every module, and so copy all the memory that the fork shares.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(ending.code)


if __name__ == "__main__":
    from pytest_pdfcmp._engine.worker_main import OBJECTS_PER_COLLECTION

    _import_everything()
    _fill_caches()
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    _run(*_wait_for_request())
