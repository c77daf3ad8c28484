"""Takes from an embedded font program every glyph that is not shown."""

import logging

from pytest_pdfcmp._pdf.redaction.font_programs.shown import Program, Shown

# Without a handler, its warnings about problems in a font would be printed.
logging.getLogger("fontTools").addHandler(logging.NullHandler())


def pruned_program(data: bytes, shown: Shown) -> Program | None:
    """None when the program cannot be parsed. Each format's part of fontTools is slow to import."""
    try:
        # Like FreeType, go by the data: producers label it wrongly.
        if data.startswith((b"\0\1\0\0", b"true", b"OTTO")):
            from pytest_pdfcmp._pdf.redaction.font_programs.sfnt import pruned_sfnt

            return pruned_sfnt(data, shown)
        if data.startswith(b"%!"):
            from pytest_pdfcmp._pdf.redaction.font_programs.type1 import pruned_type1

            return pruned_type1(data, shown)
        from pytest_pdfcmp._pdf.redaction.font_programs.cff import pruned_cff

        return pruned_cff(data, shown)
    except ImportError:
        raise
    except Exception:  # fontTools fails on a broken font with any error, assertions included.
        return None
