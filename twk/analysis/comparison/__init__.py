"""Comparison of two runs on the same rows: agreement, stability across seeds, and a verdict."""
