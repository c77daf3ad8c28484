"""Makes the copy of a PDF that is kept: it finds what the masks match, writes, and proves the result."""
