"""Numerics that both methods share: array checks, grid cuts, metrics, threads."""
