"""The `Step` result type, its structured data and its sentences."""
