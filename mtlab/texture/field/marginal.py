"""The distribution of one pixel's motion, and the divergence of eq. 33."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import check_numbers


@dataclass(frozen=True)
class Marginal:
    """A point mass at 0 beside a Gaussian. The attributes may be arrays, which broadcast.

    Attributes
    ----------
    p_zero : float
        P(x = 0).
    mean, sd : float
        Of the values that are not 0.

    Examples
    --------
    >>> round(float(Marginal(0.3, 0.2, 0.5).divergence(Marginal(0.6, -0.1, 1.5))), 3)
    1.04
    """

    p_zero: Any
    mean: Any
    sd: Any

    @classmethod
    def fit(cls, values: ArrayLike) -> Self:
        """Estimate the marginal of motion ``values`` of any shape."""
        x = check_numbers(values, "the motion values").astype(float).ravel()
        sums = np.array([x.size, np.count_nonzero(x), x.sum(), np.square(x).sum()])
        return cls.from_sums(sums, sums[3] / sums[1] if sums[1] else 1.0)

    @classmethod
    def from_sums(cls, sums: np.ndarray, typical_square: float) -> Self:
        """Estimate from the sums of 1, w, x and x² along the first axis.

        One still and one typical moving pixel are added, so that every divergence is finite.
        """
        count, moving, total, squares = sums
        mean = total / (moving + 1)
        variance = (squares + typical_square) / (moving + 1) - mean**2
        return cls((count - moving + 1) / (count + 2), mean, np.sqrt(variance))

    def kl(self, other: "Marginal") -> Any:
        """KL(self ‖ other), eq. 33."""
        ratio, shift = self.sd / other.sd, (self.mean - other.mean) / other.sd
        gaussian = 0.5 * (ratio**2 + shift**2 - 1) - np.log(ratio)
        moving = np.log((1 - self.p_zero) / (1 - other.p_zero)) + gaussian
        return self.p_zero * np.log(self.p_zero / other.p_zero) + (1 - self.p_zero) * moving

    def divergence(self, other: "Marginal") -> Any:
        """The symmetrised KL divergence: the mean of both directions."""
        return (self.kl(other) + other.kl(self)) / 2
