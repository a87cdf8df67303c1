"""Compare the reproduction with C4.5 and the one with CART, to show what the learner changes."""

import pandas as pd

from ensviz.study.papers.eigcons.claims import claims
from ensviz.study.papers.eigcons.comparison import Comparison
from ensviz.study.plan import FULL


def verdict_table(c45: Comparison, cart: Comparison) -> pd.DataFrame:
    """Return each claim's verdict with C4.5 and with CART."""
    with_cart = {each.claim: each.verdict for each in claims(cart)}
    rows = [(each.claim, each.verdict, with_cart.get(each.claim, "")) for each in claims(c45)]
    return pd.DataFrame(rows, columns=["The paper says", "With C4.5", "With CART"])


def error_table(c45: Comparison, cart: Comparison) -> pd.DataFrame:
    """Return the published errors and both learners', in percent, on the sets that both ran.

    The data sets on which the learners differ most come first.
    """
    sources = {"paper": c45.published_errors, "C4.5": c45.ours, "CART": cart.ours}
    columns = {
        f"{label}, {source}": errors[method]
        for method, label in {FULL: "Bagging", "eigcons": "EigCons"}.items()
        for source, errors in sources.items()
    }
    table = pd.DataFrame(columns).dropna()
    apart = (table["Bagging, C4.5"] - table["Bagging, CART"]).abs().sort_values(ascending=False)
    table = pd.concat([table.loc[apart.index], table.mean().to_frame("Mean").T])
    return table.map(lambda error: f"{100 * error:.2f}").reset_index(names="Data set")


def distance_line(c45: Comparison, cart: Comparison) -> str:
    """Say how far each learner's bagging error is from the published one, on average."""
    shared = c45.ours.index.intersection(cart.ours.index)
    off = [
        100 * (each.ours[FULL] - each.published_errors[FULL])[shared].abs().mean()
        for each in (c45, cart)
    ]
    return (
        f"Over the {len(shared)} data sets of both runs, the error of bagged trees lies on average "
        f"{off[0]:.2f} points from the published one with C4.5, and {off[1]:.2f} with CART."
    )
