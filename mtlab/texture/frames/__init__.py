"""A stream in, and steadied, reduced frames out, in one pass."""
