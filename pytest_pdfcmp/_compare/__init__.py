"""Pure functions that align pages, find the changes and explain them."""
