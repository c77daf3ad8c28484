"""Helpers for PDFium's C interface."""

import ctypes
from collections.abc import Callable
from ctypes import c_double, c_int, c_uint, c_void_p
from typing import Any

import pypdfium2.raw as c

Handle = Any


def _by_address(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """Rebind a function to take and return plain addresses, which are cheap to pass and to compare."""
    return ctypes.CFUNCTYPE(result, *arguments)(address(function))


def address(handle: Handle) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


# These run once for each glyph or page object.
char_code = _by_address(c.FPDFText_GetUnicode, c_uint, c_void_p, c_int)
char_object = _by_address(c.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
char_origin = _by_address(c.FPDFText_GetCharOrigin, c_int, c_void_p, c_int, c_void_p, c_void_p)
char_loose_box = _by_address(c.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
char_box = _by_address(c.FPDFText_GetCharBox, c_int, c_void_p, c_int, *[c_void_p] * 4)
char_matrix = _by_address(c.FPDFText_GetMatrix, c_int, c_void_p, c_int, c_void_p)
char_font_size = _by_address(c.FPDFText_GetFontSize, c_double, c_void_p, c_int)
char_is_generated = _by_address(c.FPDFText_IsGenerated, c_int, c_void_p, c_int)
char_is_unmapped = _by_address(c.FPDFText_HasUnicodeMapError, c_int, c_void_p, c_int)
object_bounds = _by_address(c.FPDFPageObj_GetBounds, c_int, *[c_void_p] * 5)
text_font = _by_address(c.FPDFTextObj_GetFont, c_void_p, c_void_p)
text_mode = _by_address(c.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)
fill_color = _by_address(c.FPDFPageObj_GetFillColor, c_int, *[c_void_p] * 5)
stroke_color = _by_address(c.FPDFPageObj_GetStrokeColor, c_int, *[c_void_p] * 5)


def read_bytes(function: Any, *arguments: Any) -> bytes:
    """Call a function that fills a buffer and returns the size it needs."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, function.argtypes[-2]), size)
    return buffer.raw


def read_utf8(function: Any, *arguments: Any) -> str:
    return read_bytes(function, *arguments).rstrip(b"\0").decode(errors="backslashreplace")


def read_utf16(function: Any, *arguments: Any) -> str:
    return read_bytes(function, *arguments).decode("utf-16-le", errors="replace").rstrip("\0")
