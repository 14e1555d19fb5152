"""The explorers of the second paper: contours and tracking."""
