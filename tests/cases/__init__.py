"""Generated pairs of PDFs: regressions that must fail, and harmless rewrites that must pass."""

from cases import data, graphics, layout, masks, rewrites, text, traps
from cases.registry import CASES

__all__ = ["CASES", "data", "graphics", "layout", "masks", "rewrites", "text", "traps"]
