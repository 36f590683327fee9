"""Fitting cluster centers to the core cells: multi-start roulette seeding, swap search and refinement."""
