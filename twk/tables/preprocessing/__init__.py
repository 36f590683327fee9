"""Per-column transforms, encoding and missing values."""
