"""The verdict by signatures alone, for format 1 and wherever no approved PDF is at hand."""
