"""Numerics that both methods share: array checks, grid cuts, metrics."""

import numpy as np

# glibc returns freed arrays to the system, and pays for each page again at the next, until it has
# seen a large one freed. That costs solvers and readers from a tenth to two thirds of their time.
np.empty(32_000_000, np.uint8)
