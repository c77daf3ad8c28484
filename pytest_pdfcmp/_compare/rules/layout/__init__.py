"""Rules for where things go: with their neighbours, their columns and the page's edges."""
