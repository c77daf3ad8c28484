"""Reads a manifest of labelled PDF pairs."""

import json
from pathlib import Path

from pytest_pdfcmp import Region

PAIRS = Path(__file__).parent / "data" / "pairs" / "manifest.jsonl"


def load_pairs(manifest=PAIRS):
    pairs = [json.loads(line) for line in manifest.read_text(encoding="utf-8").splitlines()]
    for pair in pairs:
        pair.update({side: manifest.parent / pair[side] for side in ("before", "after")})
        if regions := pair["options"].get("ignore_regions"):
            pair["options"]["ignore_regions"] = [Region(**region) for region in regions]
    return pairs
