"""Figures, the step player and the app, for a notebook. The public names are imported from `twk`."""
