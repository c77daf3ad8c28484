"""Accuracy and speed runs. See docs/benchmarks.md."""

import sys
from pathlib import Path

# The documents are built by the tests' own builders.
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
