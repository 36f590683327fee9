"""Parameter sweeps that are cheap enough to evaluate about a hundred settings interactively."""
