"""The default method: its features, its start and its cuts."""
