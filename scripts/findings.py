"""Write the section "What we find" of docs/reproduction.md from the shipped results."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ensviz.study.papers.eigcons.claims import claims
from ensviz.study.papers.eigcons.comparison import Comparison
from ensviz.study.papers.eigcons.learners import distance_line
from ensviz.study.papers.eigcons.reproduce import shipped
from ensviz.study.plan import FAIR, FULL

PAGE = Path(__file__).parents[1] / "docs" / "reproduction.md"
_COLUMNS = {FULL: "Full ensemble", "eigcons": "EigCons", "oo": "OO", "epic": "EPIC"}


def with_findings(page: str) -> str:
    """Return the text of the page with its section "What we find" rewritten."""
    return re.sub(r"(?s)(?<=## What we find\n\n).*?(?=\n\n## )", lambda _: _findings(), page)


def _findings() -> str:
    c45, cart = Comparison(shipped("c45")), Comparison(shipped("tree"))
    means = [
        [f"{source}, {len(errors)} data sets", *(f"{errors[m].mean():.1%}" for m in _COLUMNS)]
        for source, errors in [
            ("Published", c45.published_errors),
            ("Ours with C4.5", c45.ours),
            ("Published", cart.published_errors),
            ("Ours with CART", cart.ours),
        ]
    ]
    with_cart = {each.claim: each.verdict for each in claims(cart)}
    verdicts = [(c.claim, c.verdict, with_cart[c.claim], c.evidence) for c in claims(c45)]
    ahead, _ = cart.plain.compare_across_sets(FAIR, "eigcons")
    parts = [
        *(f"{run.describe_run()}\n\n```\n{run.reproduction.command}\n```" for run in (c45, cart)),
        _table(["Mean error, keeping 30 of 100", *_COLUMNS.values()], means),
        distance_line(c45, cart),
        _table(["The paper says", "With C4.5", "With CART", "What we find with C4.5"], verdicts),
        "These verdicts are [on the edge](#how-a-claim-is-judged):",
        "\n".join(
            f"- With {learner}: {each.claim} {each.edge}"
            for learner, run in (("C4.5", c45), ("CART", cart))
            for each in claims(run)
            if each.edge
        ),
        "The paper's full ensemble never learns from the pruning third. With CART we also train "
        f"a fair baseline that does. Its mean error is {cart.ours[FAIR].mean():.1%}, and it is "
        f"ahead of EigCons on {ahead} of {len(cart.ours)} data sets.",
    ]
    return "\n\n".join(parts)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
