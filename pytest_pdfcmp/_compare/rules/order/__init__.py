"""Rules for a new order of sections, rows and bookmarks."""
