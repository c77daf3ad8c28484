"""Facts about a document's layers, which the standard calls optional content."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pikepdf

from pytest_pdfcmp._pdf.structure import entry, inherited, listed, reachable, text_of


class Visibility(NamedTuple):
    on_screen: bool
    in_print: bool


_WORDS = {
    Visibility(True, True): "shown",
    Visibility(True, False): "left off printouts",
    Visibility(False, True): "only on printouts",
    Visibility(False, False): "hidden",
}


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


def has_print_layers(root: Any) -> bool:
    """Whether PDFium prints any layer otherwise than it shows it."""
    return any(len(set(_as_pdfium_draws(layer, root))) > 1 for layer in _layers(root))


def default_state_facts(root: Any, page: Any) -> Iterator[tuple[str, str]]:
    """For each of a page's layers that the standard shows otherwise than PDFium, so that no pixel tells."""
    disputed = {}
    for layer in _layers(root):
        if (state := _by_the_standard(layer, root)) != _as_pdfium_draws(layer, root):
            disputed[layer.objgen] = f"default state of layer {text_of(entry(layer, '/Name'))}", _WORDS[state]
    if disputed:
        used = _objects_of(page)
        yield from (fact for key, fact in disputed.items() if key in used)


def undrawn_layer_names(root: Any, page: Any) -> set[str]:
    """The names of a page's layers that PDFium neither shows nor prints, although other viewers do."""
    names = {}
    for layer in _layers(root):
        # Without a print state, some viewers print a layer that its view state hides.
        may_print = _is_switched_on(layer, root) and not _usage(layer, "Print")
        if (may_print or any(_by_the_standard(layer, root))) and not any(_as_pdfium_draws(layer, root)):
            names[layer.objgen] = text_of(entry(layer, "/Name"))
    return {names[key] for key in names.keys() & _objects_of(page)} if names else set()


def _objects_of(page: Any) -> set[tuple[int, int]]:
    used: set[tuple[int, int]] = set()
    annotation_layers = [entry(annotation, "/OC") for annotation in listed(entry(page, "/Annots"))]
    for start in (inherited(page, "/Resources"), *annotation_layers):
        used.update(node.objgen for node in reachable(start))
    return used


def layer_names(annotation: Any) -> str:
    """The names of the layers that decide whether an annotation is drawn."""
    names = [text_of(entry(node, "/Name")) for node in reachable(entry(annotation, "/OC"))]
    return ", ".join(filter(None, names))


def _layers(root: Any) -> list[Any]:
    layers = listed(entry(root, "/OCProperties", "/OCGs"))
    return [layer for layer in layers if isinstance(layer, pikepdf.Dictionary)]


def _is_among(layer: Any, layers: Any) -> bool:
    return any(getattr(other, "objgen", None) == layer.objgen for other in listed(layers))


def _is_switched_on(layer: Any, root: Any) -> bool:
    settings = entry(root, "/OCProperties", "/D")
    if _is_among(layer, entry(settings, "/OFF")):
        return False
    return _is_among(layer, entry(settings, "/ON")) or text_of(entry(settings, "/BaseState")) != "OFF"


def _usage(layer: Any, category: str) -> str:
    """ON, OFF, or nothing."""
    return text_of(entry(layer, "/Usage", f"/{category}", f"/{category}State"))


def _as_pdfium_draws(layer: Any, root: Any) -> Visibility:
    """PDFium follows a layer's /Usage whether or not the document asks for that."""
    view, printing = _usage(layer, "View"), _usage(layer, "Print")
    on_screen = view != "OFF" if view else _is_switched_on(layer, root)
    return Visibility(on_screen, printing != "OFF" if printing else on_screen)


def _by_the_standard(layer: Any, root: Any) -> Visibility:
    """A layer's usage counts only where /AS names the layer. Printing starts from what the screen shows."""
    on_screen = _after_event(layer, root, "View", _is_switched_on(layer, root))
    return Visibility(on_screen, _after_event(layer, root, "Print", on_screen))


def _after_event(layer: Any, root: Any, event: str, was_on: bool) -> bool:
    states: set[str] = set()
    for rule in listed(entry(root, "/OCProperties", "/D", "/AS")):
        if text_of(entry(rule, "/Event")) == event and _is_among(layer, entry(rule, "/OCGs")):
            categories = set(map(text_of, listed(entry(rule, "/Category")))) & {"View", "Print", "Export"}
            states.update(_usage(layer, category) for category in categories)
    return "OFF" not in states and ("ON" in states or was_on)
