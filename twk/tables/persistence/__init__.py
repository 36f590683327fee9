"""The saved-model format: key maps, JSON codec and migrations."""
