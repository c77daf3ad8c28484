"""Generated pairs of PDFs: regressions that must fail, and harmless rewrites that must pass."""

from cases import data, forms, graphics, layout, masks, printouts, rewrites, text, traps
from cases.registry import CASES

__all__ = ["CASES", "data", "forms", "graphics", "layout", "masks", "printouts", "rewrites", "text", "traps"]
