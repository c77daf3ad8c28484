"""The list that every subject adds its cases to."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    name: str
    differs: bool
    build: Callable[[], tuple[bytes, bytes]]
    says: str = ""
    options: dict = field(default_factory=dict)
    needs_pdf: bool = False
    """Whether only the close look gets it right, and signatures alone do not."""


CASES = []


def regression(name, make, old, new, says, *, needs_pdf=False, **options):
    CASES.append(Case(name, True, lambda: (make(old), make(new)), says, options, needs_pdf))


def harmless(name, make, old, new, *, needs_pdf=False, **options):
    CASES.append(Case(name, False, lambda: (make(old), make(new)), "", options, needs_pdf))
