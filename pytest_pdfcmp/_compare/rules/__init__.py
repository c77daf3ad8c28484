"""Predicts where things go. What no rule predicts is a cause."""
