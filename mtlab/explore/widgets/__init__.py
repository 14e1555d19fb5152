"""Controls and panels, with their scripts for the browser."""
