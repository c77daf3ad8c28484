"""Compares two sets of PDFs: those of two git revisions, or of two folders."""
