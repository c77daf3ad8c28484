"""Reads one side of a comparison into rows, blocks, tables and anchored marks."""
