"""Rules for words and values: what an edit says, and what follows from it."""
