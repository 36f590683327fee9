"""Replications of the experiments in the paper and the blog."""
