"""Measures the properties of what was matched, and describes what was not."""
