"""Measures the room on each side of the pixel thresholds: python -m benchmarks.margins

A figure is the worst tile's or word's change as a multiple of what it is allowed, so 1 is the threshold.
"""

from benchmarks.cases import CASES
from benchmarks.labelled import load_pairs
from pytest_pdfcmp import compare
from pytest_pdfcmp._compare import pixels
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._signature.encoding import decode_page


def pages_of(pdf):
    with spooled(pdf) as source:
        return [decode_page(page) for page in Reader(source, Options()).snapshot().pages]


def excesses(old, new):
    pages = list(zip(pages_of(old), pages_of(new), strict=True))
    inks = [pair for a, b in pages if len(a.inks) == len(b.inks) for pair in zip(a.inks, b.inks, strict=True)]
    graphics = max(pixels.graphics_excess(a, b).max() for a, b in pages)
    has_pictures = any(page.pictures for page, _ in pages)
    return {
        f"Graphics grid, pages {'with' if has_pictures else 'without'} pictures": graphics,
        "Ink grid": max(pixels.ink_excess(a, b).max() for a, b in pages),
        "Word ink": max((pixels.word_ink_excess(*pair, disturbed=False) for pair in inks), default=0),
    }


def main():
    pairs = [(pair["id"], pair["before"], pair["after"]) for pair in load_pairs() if not pair["options"]]
    pairs += [(case.name, *case.build()) for case in CASES if not case.options]
    noise, signal = {}, {}
    for name, old, new in pairs:
        changes = compare(old, new).changes
        if any(change.kind != "graphics" for change in changes):
            continue
        found = excesses(old, new)
        for measure, excess in found.items():
            if not changes:
                noise.setdefault(measure, []).append((excess, name))
            elif excess == max(found.values()):
                signal.setdefault(measure, []).append((excess, name))
    print("| Evidence | Worst noise | Smallest change that it decided |\n| --- | --- | --- |")
    for measure in sorted(noise):
        cells = [max(noise[measure]), min(signal.get(measure, [(float("nan"), "none")]))]
        print(f"| {measure} | " + " | ".join(f"{excess:.2f} ({name})" for excess, name in cells) + " |")


if __name__ == "__main__":
    main()
