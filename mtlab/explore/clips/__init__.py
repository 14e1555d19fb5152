"""Opening an explorer's clip, and reading its frames in any order."""
