"""Why a PDF cannot be redacted."""


class RedactionError(Exception):
    """The text is a clause for users, such as "a font's encoding cannot be read"."""
