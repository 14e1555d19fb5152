"""The paper's method: Gaussian mixtures, and a level set that descends eq. 6."""
