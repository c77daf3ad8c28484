"""Finds the cells that a page's rules enclose, with pdfplumber's table finder."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._model.geometry import Box

# In points. Rules this close are one rule, or meet.
RULE_TOLERANCE = 2.0
# More rules than this in one direction are hatching or a barcode.
MAX_RULES = 3000
# The finder's time is quadratic in crossings, so it gets a few rows at a time, and no more than this.
MAX_CROSSINGS = 3000

Edge = dict[str, Any]


def find_cells(rules: Sequence[Box], baselines: Sequence[float]) -> list[list[Box]]:
    """The cells of each ruled table, leaving out rows that hold none of the sorted `baselines`."""
    if not 0 < sum(rule.width <= rule.height for rule in rules) < len(rules):
        return []
    # Importing pdfplumber takes longer than reading a page, and most pages have no grid.
    from pdfplumber import table

    edges = table.merge_edges(list(map(_edge, rules)), *[RULE_TOLERANCE] * 4)
    tables = []
    for across, down in _connected(edges):
        cells = []
        for part in _slices(across, down):
            top, bottom = min(edge["top"] for edge in part), max(edge["bottom"] for edge in part)
            if bisect_left(baselines, top) < bisect_right(baselines, bottom):
                crossings = table.edges_to_intersections(part, RULE_TOLERANCE, RULE_TOLERANCE)
                cells += [Box(*cell) for cell in table.intersections_to_cells(crossings)]
        if len(cells) > 1:
            tables.append(cells)
    return tables


def _edge(rule: Box) -> Edge:
    left, top, right, bottom = rule
    if rule.width > rule.height:
        top = bottom = (top + bottom) / 2
    else:
        left = right = (left + right) / 2
    sides = {"x0": left, "x1": right, "top": top, "bottom": bottom}
    return sides | {
        "width": right - left,
        "height": bottom - top,
        "orientation": "v" if left == right else "h",
    }


def _connected(edges: list[Edge]) -> Iterator[tuple[list[Edge], list[Edge]]]:
    """The horizontal and vertical edges of each group that touch."""
    across = [edge for edge in edges if edge["orientation"] == "h"]
    down = [edge for edge in edges if edge["orientation"] == "v"]
    if max(len(across), len(down)) > MAX_RULES:
        return
    # One row for each horizontal edge, and one column for each vertical one.
    y, left, right = _coordinates(across, "top", "x0", "x1")[:, :, np.newaxis]
    x, top, bottom = _coordinates(down, "x0", "top", "bottom")
    near = RULE_TOLERANCE
    meets = (left - near <= x) & (x <= right + near) & (top - near <= y) & (y <= bottom + near)
    unvisited = meets.any(axis=0)
    while unvisited.any():
        columns = np.arange(len(down)) == unvisited.argmax()
        while True:
            rows = meets[:, columns].any(axis=1)
            if np.array_equal(columns, columns := meets[rows].any(axis=0)):
                break
        unvisited &= ~columns
        # A chart's axis with its ticks has one long line each way; a table has more.
        horizontal = [across[i] for i in np.flatnonzero(rows)]
        if sum(edge["width"] > 5 * near for edge in horizontal) > 1:
            yield horizontal, [down[i] for i in np.flatnonzero(columns)]


def _coordinates(edges: list[Edge], *keys: str) -> NDArray[np.float64]:
    """One row for each key."""
    rows = []
    for key in keys:
        rows.append([edge[key] for edge in edges])
    return np.array(rows)


def _slices(across: list[Edge], down: list[Edge]) -> Iterator[list[Edge]]:
    """Cut a grid at the rules that cross all of it, after closing its open sides."""
    left, right = min(edge["x0"] for edge in across), max(edge["x1"] for edge in across)
    top, bottom = min(edge["top"] for edge in down), max(edge["bottom"] for edge in down)
    near = 3 * RULE_TOLERANCE
    open_xs = _without_edge((left, right), [edge["x0"] for edge in down], near)
    open_ys = _without_edge((top, bottom), [edge["top"] for edge in across], near)
    down = down + [_edge(Box(x, top, x, bottom)) for x in open_xs]
    across = across + [_edge(Box(left, y, right, y)) for y in open_ys]
    across.sort(key=lambda edge: edge["top"])
    heights = [edge["top"] for edge in across]
    cuts = {edge["top"] for edge in across if edge["x0"] <= left + near and edge["x1"] >= right - near}
    for start, stop in pairwise(sorted(cuts | {heights[0], heights[-1]})):
        rows = across[bisect_left(heights, start) : bisect_right(heights, stop)]
        columns = [
            edge | {"top": max(edge["top"], start), "bottom": min(edge["bottom"], stop)}
            for edge in down
            if edge["top"] < stop - RULE_TOLERANCE and edge["bottom"] > start + RULE_TOLERANCE
        ]
        if len(rows) * len(columns) <= MAX_CROSSINGS:
            yield rows + columns


def _without_edge(sides: Sequence[float], edges: Sequence[float], near: float) -> Iterator[float]:
    for side in sides:
        if all(abs(edge - side) > near for edge in edges):
            yield side
