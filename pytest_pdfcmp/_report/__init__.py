"""Failure messages and reports."""
