"""Runs reading and comparing across worker processes."""
