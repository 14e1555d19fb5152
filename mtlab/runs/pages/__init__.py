"""Notebooks as static HTML pages that need neither a kernel nor a network."""
