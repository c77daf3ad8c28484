"""The close look, which has the last word: it draws what was matched, in its old and its new place."""
