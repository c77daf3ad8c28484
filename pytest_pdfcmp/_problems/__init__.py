"""Finds the problems of a PDF: what is wrong with it whatever it is compared with."""
