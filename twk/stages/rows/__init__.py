"""Stages of the algorithms that iterate on rows."""
