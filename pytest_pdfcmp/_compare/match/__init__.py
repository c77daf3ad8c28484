"""Finds the partner of each page, word, mark and item."""
