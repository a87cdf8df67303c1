"""Compute what the kappa-error diagrams share: the pairs of members, the axes and the bins.

`ensviz.figures.kappa` draws the two diagrams from these.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.lazy import cached_property
from ensviz.experiment import Screen
from ensviz.figures.scene import pair_points
from ensviz.figures.style import INK, MUTED, faded, padded
from ensviz.pruning.diversity import Pairs, Wheel, kuncheva_bound, label_kappa, outcome_kappa
from ensviz.pruning.votes import Selection, Votes

# Above this many members (19,900 pairs), the pairs are drawn as a two-dimensional histogram.
MAX_POINT_MEMBERS = 200
_COLUMNS, _MAX_ROWS = 64, 40

HOVER = (
    "Member %{customdata[0]}: error %{customdata[2]:.1%}, weight %{customdata[4]:.3~f}<br>"
    "Member %{customdata[1]}: error %{customdata[3]:.1%}, weight %{customdata[5]:.3~f}<br>"
    "Kappa %{x:.3f}, pair error %{y:.1%}"
)


class Diagram:
    """The kappas and errors of the members, on the split and the rows that a Screen shows."""

    def __init__(self, screen: Screen, selections: Sequence[Selection] = ()) -> None:
        """Compute all pairs. The axes also make room for any refitted trees in `selections`."""
        self.view, self._fold = screen.view, screen.fold
        votes = screen.fold.votes(screen.view.rows)
        self.n_rows = votes.n_rows
        self._kappa_of = label_kappa if screen.view.kappa == "label" else outcome_kappa
        self.errors, self.kappa = votes.errors, self._kappa_of(votes)
        self.pairs = self.among(np.arange(votes.n_members))
        self.binned = votes.n_members > MAX_POINT_MEMBERS
        self._refitted: dict[Selection, Self] = {}
        changed = [(self.of(each), each.members) for each in selections if self.is_changed(each)]
        kappa = np.concatenate(
            [self.pairs.kappa, *(own.among(kept).kappa for own, kept in changed)]
        )
        errors = np.concatenate([self.errors, *(own.errors[kept] for own, kept in changed)])
        lowest = kappa.min()
        if screen.view.kappa == "outcome":
            lowest = min(lowest, kuncheva_bound(self.pairs.error).min())
        self.x_range = padded(lowest, kappa.max(), 0.04)
        # A weighted pair error can lie anywhere between the two members' own.
        self.y_range = padded(errors.min(), errors.max(), 0.03, 0.005)

    def is_changed(self, selection: Selection) -> bool:
        """Tell whether a selection's trees were refitted, and so have kappas of their own."""
        return selection.refitted is not None and len(selection) < len(self.errors)

    def of(self, selection: Selection) -> Self:
        """Return this diagram, or a copy in which the selection's refitted trees are used."""
        if not self.is_changed(selection):
            return self
        if selection not in self._refitted:
            rows, kept = self._fold.rows(self.view.rows), selection.members
            outputs = self._fold.model(selection).outputs(self._fold.inputs(rows))
            votes, own = Votes.of(outputs, self._fold.truth[rows]), copy(self)
            own.errors, own.kappa = self.errors.copy(), self.kappa.copy()
            own.errors[kept], own.kappa[np.ix_(kept, kept)] = votes.errors, self._kappa_of(votes)
            self._refitted[selection] = own
        return self._refitted[selection]

    def points(self, selection: Selection, pairs: Pairs | None = None) -> dict[str, Any]:
        """Return a trace's data for the given pairs of a selection, by default all of them."""
        own = self.of(selection)
        pairs = own.among(selection.members) if pairs is None else pairs
        return pair_points(pairs, own.errors, selection.dense(len(self.errors)))

    def among(self, members: Ints) -> Pairs:
        """Return every pair of the given members."""
        return Pairs.among(members, self.kappa, self.errors)

    @cached_property
    def _wheel(self) -> Wheel:
        return Wheel(self.view.experiment.members, self.view.spins, self.view.experiment.seed)

    def drawn(self, selection: Selection) -> Pairs:
        """Return the pairs that the roulette wheel draws from a selection, with their counts.

        Every selection uses the same random numbers, so the diagram changes smoothly with the size.
        """
        weighted = self.view.pair_error == "weighted"
        weights = selection.dense(self.view.experiment.members) if weighted else None
        own = self.of(selection)
        return Pairs.drawn(self._wheel.spin(selection), own.kappa, own.errors, weights)

    def axes(self, weighted: bool = False) -> dict[str, Any]:
        """Return the Plotly layout of both axes. `weighted` changes only the y axis's title."""
        of = "labels" if self.view.kappa == "label" else "right/wrong"
        mean = "Weighted" if weighted else "Mean"
        return {
            "xaxis": {"title": f"Kappa of {of} (1 = alike)", "range": self.x_range},
            "yaxis": {
                "title": f"{mean} error",
                "range": self.y_range,
                "tickformat": ".1~%",
            },
        }

    def bound(self) -> list[dict[str, Any]]:
        """Return the trace of Kuncheva's bound, or none for label kappa, where it does not hold."""
        if self.view.kappa == "label":
            return []
        error = np.linspace(max(0, self.y_range[0]), min(1, self.y_range[1]), 80)
        return [
            {
                "uid": "bound",
                "name": "Kuncheva's bound",
                "x": kuncheva_bound(error),
                "y": error,
                "mode": "lines",
                "line": {"color": INK, "dash": "dash", "width": 1.5},
                "hovertemplate": "No pair can lie left of this line<extra></extra>",
            }
        ]

    @cached_property
    def _grid(self) -> tuple[float, float, float, float, int]:
        """Return the histogram's left edge, bottom edge, bin width, bin height and row count."""
        # Mean errors are multiples of 1/2n. Any other bin height would show false stripes.
        unit = 1 / (2 * self.n_rows)
        low, high = float(self.pairs.error.min()), float(self.pairs.error.max())
        height = unit * max(1, np.ceil((high - low) / unit / _MAX_ROWS))
        width = (self.x_range[1] - self.x_range[0]) / _COLUMNS
        return self.x_range[0], low - unit / 2, width, height, int((high - low) / height) + 2

    @cached_property
    def _bins(self) -> Ints:
        """Return a square matrix of each pair's bin. The diagonal goes in an extra last bin."""
        left, bottom, width, height, n_rows = self._grid
        error = (self.errors[:, None] + self.errors) / 2
        bins = ((error - bottom) // height * _COLUMNS + (self.kappa - left) // width).astype(
            np.int32
        )
        np.fill_diagonal(bins, n_rows * _COLUMNS)
        return np.asarray(bins)

    def counts(self, members: Ints) -> Ints:
        """Return a (rows, columns) array of how many pairs of `members` fall in each bin."""
        cells = self._grid[4] * _COLUMNS
        found = np.bincount(self._bins[np.ix_(members, members)].ravel(), minlength=cells + 1)
        return found[:cells].reshape(-1, _COLUMNS) // 2

    def shades(self, members: Ints) -> Ints:
        """Return the counts as shades from 0 to 255, on a log scale so that a lone pair shows."""
        logs: Floats = np.log1p(self.counts(members))
        return np.ceil(255 * logs / max(float(logs.max()), 1)).clip(0, 255).astype(np.uint8)

    def heatmap(self, shades: Ints, colour: str = MUTED, strongest: float = 0.6) -> dict[str, Any]:
        """Return a heat map trace of `shades`, with opacities up to `strongest`."""
        scale = [[0, faded(colour, 0)], [0.003, faded(colour, 0.1)], [1, faded(colour, strongest)]]
        return {
            **self.bin_coordinates(),
            "type": "heatmap",
            "z": shades,
            "zmin": 0,
            "zmax": 255,
            "colorscale": scale,
            "showscale": False,
            "hoverinfo": "skip",
        }

    def all_pairs(self) -> dict[str, Any]:
        """Return a light grey heat map trace of every pair, for a small diagram."""
        return self.heatmap(self.shades(np.arange(len(self.errors))), strongest=0.4)

    def kept_pairs(self, selection: Selection, colour: str) -> dict[str, Any]:
        """Return a trace of a selection's pairs for a small diagram: bins, or dots if refitted."""
        if not self.is_changed(selection):
            return self.heatmap(self.shades(selection.members), colour, 1)
        pairs = self.of(selection).among(selection.members)
        dots = {"mode": "markers", "marker": {"color": faded(colour, 0.7), "size": 3}}
        return {"x": pairs.kappa, "y": pairs.error, "hoverinfo": "skip", **dots}

    def bin_coordinates(self) -> dict[str, float]:
        """Return the centre of the first bin and the size of a bin, as Plotly takes them."""
        left, bottom, width, height, _ = self._grid
        return {"x0": left + width / 2, "dx": width, "y0": bottom + height / 2, "dy": height}
