"""Passes over files that are too large to load."""
