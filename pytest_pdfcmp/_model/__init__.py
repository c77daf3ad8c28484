"""Records, options and errors. Only the standard library is imported here."""
