"""What the user draws or passes as a region, and its copy on disk."""
