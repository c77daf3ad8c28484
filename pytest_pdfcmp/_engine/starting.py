"""The script that a worker starts with. It imports what the parent would, and then serves.

Its arguments are the folders of the parent's `sys.path`.
"""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def _adopt_import_path(folders: list[str]) -> None:
    """Python's own modules come first, then what is installed, in the parent's order.

    The other folders come last, since they may hold a user's `queue.py` or `numpy.py`.
    """
    installed = [folder for folder in folders if any(Path(folder).glob("*.dist-info"))]
    first = next((index for index, folder in enumerate(sys.path) if folder in installed), len(sys.path))
    sys.path[:] = dict.fromkeys([*sys.path[:first], *installed, *sys.path[first:], *folders])


def _import_this_copy() -> None:
    """The import path may lead to another copy of the package, which would judge by other rules."""
    spec = importlib.machinery.PathFinder.find_spec(PACKAGE.name, [str(PACKAGE.parent)])
    assert spec
    assert spec.loader
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)


if __name__ == "__main__":
    _adopt_import_path(sys.argv[1:])
    _import_this_copy()

    from pytest_pdfcmp._engine.worker_main import serve

    serve()
