"""Rebuilds words, lines, tables and paragraphs from glyph positions."""
