"""Minimise w'Tw subject to sum(w) = k and |w|^2 = k, for a symmetric T and any k.

Write w = c1 + Vx, where c = k/m and the columns of V are the eigenvectors of T within the
complement of 1. With eigenvalues L and g = V'T1, what remains is a quadratic on a sphere:

    minimise  c^2 1'T1 + 2c g'x + x'Lx   subject to   |x|^2 = r^2 = k - k^2/m.

Its minimum is x = -c g / (L - L[0] + shift), for the shift >= 0 that gives x the length r
(Gander, Golub and von Matt 1989). Only c and r depend on k, so one V serves every k.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.progress import checkpoint

# Relative to the largest eigenvalue, anything smaller is rounding noise.
_NOISE = 1e-11
_NEWTON_STEPS = 100
_POWER_STEPS = 10_000
_POWER_TOLERANCE = 1e-11


class SphereProblem:
    """Decompose one matrix T, and solve the problem on the sphere for any size k."""

    def __init__(self, T: Floats) -> None:
        self.m = len(T)
        self.total = float(T.sum())
        self.L, self.V = _eigen_in_complement(T)
        self.noise = _NOISE * max(1.0, np.abs(self.L).max(initial=0.0))
        self.raw_g = self.V.T @ T.sum(axis=1)
        # Left in, noise would choose among equally good solutions, differently on each machine.
        self.g = np.where(np.abs(self.raw_g) > self.noise * self.m, self.raw_g, 0.0)
        gaps = self.L - self.L[:1]
        self.gaps = np.where(gaps > self.noise, gaps, 0.0)

    def solve(self, sizes: Sequence[int]) -> Floats:
        """Return a global minimiser w for each size, with shape (sizes, m)."""
        k = np.asarray(sizes, dtype=float)
        w = np.ones((len(k), self.m))
        free = k < self.m  # at k = m the sphere is a point
        if free.any():
            c, r = self._centre_and_radius(k[free, None])
            shift = self._shift(r / c)
            x = -c * _safe_divide(self.g, self.gaps + shift)
            # The hard case: no shift makes x long enough, and a lowest eigenvector fills it out.
            shortfall = np.where(shift == 0, r**2 - (x**2).sum(axis=1, keepdims=True), 0.0)
            x += (
                np.sqrt(np.where(shortfall > self.noise, shortfall, 0.0)) * self._lowest_direction()
            )
            w[free] = c + x @ self.V.T
        return w

    def lower_bound(self, size: int) -> float:
        """Return a proven lower bound on the minimum, from the Lagrangian dual.

        The dual is a valid bound for any positive shift, so an inexact shift only loosens it.
        """
        if size == self.m:
            return self.total - self.noise * self.m
        c, r = self._centre_and_radius(np.full((1, 1), float(size)))
        # The margin keeps the multiplier below the true lowest eigenvalue, rounding included.
        shift = self._shift(r / c) + self.noise
        pull = (self.raw_g**2 / (self.L - self.L[0] + shift)).sum()
        dual = c**2 * (self.total - pull) + (self.L[0] - shift) * r**2
        return float(dual.item() - self.noise * self.m)

    def power_steps(self, size: int) -> Iterator[Floats]:
        """Yield the iterates x of the projected power method, which `point` converts to w.

        A step is u <- r PHw / |PHw|, with H = alpha I - T and P the projection off 1. The least
        alpha that makes PHP semidefinite is L[-1], and in the basis V a step is elementwise.
        """
        if size == self.m:
            yield np.zeros(self.m - 1)
            return
        c, r = self._centre_and_radius(np.full(1, float(size)))
        direction = -self.g if self.g.any() else self._lowest_direction()
        x = r * direction / np.linalg.norm(direction)
        yield x
        stretch, pull = self.L[-1] - self.L, c * self.g
        for step in range(_POWER_STEPS):
            if step % 1000 == 0:
                checkpoint()
            direction = stretch * x - pull
            length = np.sqrt(direction @ direction)
            if length <= self.noise:  # every feasible point is as good as any other
                return
            previous, x = x, r / length * direction
            if np.abs(x - previous).max() < _POWER_TOLERANCE:
                return
            yield x

    def point(self, size: int, x: Floats) -> Floats:
        """Convert coordinates x in the basis V to the vector w, of shape (m,)."""
        return size / self.m + self.V @ x

    def _centre_and_radius(self, k: Floats) -> tuple[Floats, Floats]:
        return k / self.m, np.sqrt(k - k**2 / self.m)

    def _shift(self, length: Floats) -> Floats:
        """Solve |g / (gaps + shift)| = length for shifts of shape (sizes, 1), or return 0.

        The reciprocal of the left side is concave, so Newton's method climbs to the root from
        any start below it, and never overshoots.
        """
        shift = np.maximum(np.abs(self.g) / length - self.gaps, 0.0).max(axis=1, keepdims=True)
        for _ in range(_NEWTON_STEPS):
            checkpoint()
            poles = self.gaps + shift
            terms = _safe_divide(self.g, poles) ** 2
            squared = terms.sum(axis=1, keepdims=True)
            excess = np.maximum(np.sqrt(squared) / length - 1, 0.0)
            if excess.max() < 1e-14:
                break
            shift += _safe_divide(
                excess * squared, _safe_divide(terms, poles).sum(axis=1, keepdims=True)
            )
        return np.asarray(shift)

    def _lowest_direction(self) -> Floats:
        """Return a canonical unit vector in the eigenspace of the lowest eigenvalue.

        An eigensolver may return any basis of that space, with any signs. To be independent of
        that, this picks the vector that maximises the first coordinate of w that the space can
        change.
        """
        eigenspace = self.V * (self.gaps == 0)
        lengths = np.linalg.norm(eigenspace, axis=1)
        first = np.argmax(lengths > 1e-6)
        return np.asarray(eigenspace[first] / lengths[first])


def _eigen_in_complement(T: Floats) -> tuple[Floats, Floats]:
    """Decompose T on the vectors that sum to 0.

    Return the ascending eigenvalues, of shape (m - 1,), and the eigenvectors, of shape (m, m - 1).
    """
    m = len(T)
    # The reflection I - hh' sends 1 to the first axis, so its other columns span the complement.
    h = np.ones(m)
    h[0] += np.sqrt(m)
    h *= np.sqrt(2) / np.linalg.norm(h)
    p = T @ h - (h @ T @ h) / 2 * h
    reflected = T - np.outer(h, p) - np.outer(p, h)
    checkpoint()
    values, vectors = np.linalg.eigh(reflected[1:, 1:])
    padded = np.vstack([np.zeros(m - 1), vectors])
    return values, padded - np.outer(h, h @ padded)


def _safe_divide(numerator: Floats, denominator: Floats) -> Floats:
    """Divide elementwise, with 0 where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.inf))
