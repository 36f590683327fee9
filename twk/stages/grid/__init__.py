"""Sampling, bounds, geometry, binning, the core and edge partition, and the predictor."""
