"""The table type, number parsing and column roles."""
