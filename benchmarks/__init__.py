"""Measurements for docs/benchmarks.md. They use the tests' PDF builders."""

import compileall
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))
# pip compiles an installed package, and an editable one must be timed alike.
compileall.compile_dir(ROOT / "pytest_pdfcmp", quiet=2)
