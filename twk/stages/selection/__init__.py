"""Automatic selection of `grid_size`, `density` and `n_clusters`."""
