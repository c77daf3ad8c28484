"""Takes values out of a copy of a PDF."""
