"""Rendering of results as plotly figures, player scenes and HTML."""
