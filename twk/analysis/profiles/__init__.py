"""Cluster profiles, descriptions, names and representative rows."""
