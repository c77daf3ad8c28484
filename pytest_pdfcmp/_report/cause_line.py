"""A cause in plain text, for a terminal or a job's summary."""

from pytest_pdfcmp._report.records import Json


def cause_line(cause: Json, *, in_full: bool) -> str:
    text: str = cause["text" if in_full else "short_text"]
    return f"EXCEPTION: {text}" if cause.get("is_exception") else text
