"""Runs of an algorithm on a table, and their evaluation. Functions return plain data and draw nothing."""
