"""Rules for a new font, size or colour, and for a resized picture."""
