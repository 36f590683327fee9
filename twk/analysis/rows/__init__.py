"""Queries about single rows of a clustering: their records, colors, neighbors and attributions, and search."""

from twk.analysis.rows.map_rows import MapRows

__all__ = ["MapRows"]
