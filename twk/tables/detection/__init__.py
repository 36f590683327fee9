"""Detection of delimiters, headers and non-data rows."""
