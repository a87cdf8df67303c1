"""Implement `mimic`, which needs no labels because it approximates the whole ensemble's vote."""

from collections.abc import Sequence

from numpy.random import Generator

from ensviz.pruning.methods.sensing import (
    check_agreement_effort,
    inner_products,
    selections_from_pursuit,
)
from ensviz.pruning.registry import method
from ensviz.pruning.solvers.least_squares import LeastSquares
from ensviz.pruning.solvers.pursuit import matching_pursuit
from ensviz.pruning.votes import Selection, Votes


@method(
    id="mimic",
    label="Mimic",
    family="Beyond the papers",
    colour="#A06CD5",
    marker="star-triangle-down",
    dash="dash",
    idea="Looks for a few members whose weighted vote copies the full ensemble's vote shares. "
    "It never sees a label, so any rows will do, but it aims only to match the full ensemble.",
    formula=r"\min_{w \ge 0} \|\bar f - Fw\|^2 \quad \text{with} \quad \|w\|_0 \le k,"
    r" \quad \bar f = \tfrac1m F \mathbf{1}",
    citation="Our own: CS-OMP's pursuit, with the full ensemble's vote in place of the labels.",
    our_choice="A boosted ensemble is copied with its own weights. The pursuit ends once the copy "
    "is exact on these rows, so it may keep fewer members than you ask for.",
    weighted=True,
    needs_labels=False,
)
def mimic(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Fit sparse weights to the whole ensemble's vote by orthogonal matching pursuit."""
    check_agreement_effort("mimic", votes)
    # Classes that only the labels hold must not count, or the labels would have a say.
    gram = inner_products(votes.agreement, int(votes.counts.any(axis=0).sum()))
    whole = votes.full_weights
    problem = LeastSquares(gram, gram @ whole, float(whole @ gram @ whole))
    return selections_from_pursuit(matching_pursuit(problem), sizes, problem)
