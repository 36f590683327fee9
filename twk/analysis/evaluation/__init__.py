"""Internal and external clustering scores."""
