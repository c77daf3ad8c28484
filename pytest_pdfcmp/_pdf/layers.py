"""Facts about a document's layers, which the standard calls optional content."""

from collections.abc import Iterator
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.structure import entry, listed, text_of


def layer_facts(root: Any) -> Iterator[tuple[str, str]]:
    layers = entry(root, "/OCProperties")
    hidden = {
        layer.objgen for layer in listed(entry(layers, "/D", "/OFF")) if isinstance(layer, pikepdf.Object)
    }
    for layer in listed(entry(layers, "/OCGs")):
        if state := text_of(entry(layer, "/Usage", "/Print", "/PrintState")):
            is_as_on_screen = (state == "OFF") == (layer.objgen in hidden)
            printed = "left off printouts" if state == "OFF" else "only on printouts"
            yield f"layer {text_of(entry(layer, '/Name'))}", "" if is_as_on_screen else printed
