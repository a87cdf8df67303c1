"""Draw a part of one member's decision tree.

A "tip" is a node whose children are not drawn. It is either a leaf or a subtree that was cut off.
"""

from dataclasses import dataclass
from textwrap import wrap

from ensviz._utils.arrays import Labels
from ensviz._utils.escape import for_plotly
from ensviz.figures.scene import Panel
from ensviz.figures.style import CLASS_COLOURS, MUTED, PAPER, figure
from ensviz.model import Ensemble, Tree
from ensviz.model.split_labels import categories_at, describe_split
from ensviz.tables.schema import Schema
from ensviz.tables.wording import counted

# This many tips fit side by side with readable text.
_MAX_TIPS = 12
_MAX_BRANCHES = 6  # of one split
_LINE_LENGTH = 13


@dataclass
class _Split:
    lines: list[str]
    children: dict[int, str]  # the children that are drawn, each with its category if it has one


_Splits = dict[int, _Split]  # by node


@dataclass
class _Box:
    node: int
    x: float
    depth: int
    children: list["_Box"]
    category: str


def tree_panel(ensemble: Ensemble, top: int = 0) -> Panel:
    """Return a drawing of the ensemble's first member, which must be a tree, from the node `top`.

    A click on a subtree that was cut off reports its node as `custom`.
    """
    tree, member = ensemble.voters[0], ensemble.members_[0]
    assert isinstance(tree, Tree)
    splits = _splits_to_draw(tree, top, ensemble.schema)
    boxes: list[_Box] = []
    root = _lay_out(top, "", 0, splits, boxes)
    edges = [(box, child) for box in boxes for child in box.children]
    lines = {
        "x": [x for box, child in edges for x in (box.x, child.x, None)],
        "y": [y for box, child in edges for y in (box.depth, child.depth, None)],
        "mode": "lines",
        "line": {"color": MUTED, "width": 1.2},
        "hoverinfo": "skip",
    }
    cut_off = [box for box in boxes if not box.children and tree.first_child[box.node] >= 0]
    targets = {
        "uid": "deeper",
        "x": [box.x for box in cut_off],
        "y": [box.depth for box in cut_off],
        "customdata": [int(box.node) for box in cut_off],
        "mode": "markers",
        "marker": {"size": 44, "opacity": 0},
        "hovertemplate": "Click to open<extra></extra>",
    }
    depth, last_tip = max(box.depth for box in boxes), max(box.x for box in boxes)
    left, right = -0.6, last_tip + 0.6
    chart = figure(
        [lines, targets],
        showlegend=False,
        annotations=[_label(tree, box, splits, ensemble.classes_) for box in boxes],
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        xaxis={"visible": False, "range": [left, right]},
        yaxis={"visible": False, "range": [depth + 0.6, -0.5]},
    )
    part = "" if len(boxes) == tree.n_nodes else f"{'' if top else 'the top '}{len(boxes)} of "
    or_by_category = ", or to the category" * any(box.category for box in boxes)
    return Panel(
        "tree",
        chart,
        f"Member {member}'s tree: {part}{counted(tree.n_nodes, 'node')}",
        f"Go left where the test holds{or_by_category}. "
        "A tip gives its class and its training rows. Click one with … to open it.",
        clickable=True,
        min_width_px=80 * (1 + int(last_tip)),
        initial_scroll=(root.x - left) / (right - left),
        height_px=130 + (82 if or_by_category else 66) * depth,
    )


def _splits_to_draw(tree: Tree, top: int, schema: Schema) -> _Splits:
    """Choose the splits to draw: those that the most rows reach, until the tips fill the width."""
    opened: _Splits = {}
    tips = [top]
    while len(tips) < _MAX_TIPS and (inner := [tip for tip in tips if tree.first_child[tip] >= 0]):
        node = max(inner, key=lambda tip: tree.rows[tip])
        split = _split(tree, node, schema)
        if len(tips) + len(split.children) - 1 > _MAX_TIPS:
            break
        opened[node] = split
        tips.remove(node)
        tips += sorted(split.children)
    return opened


def _split(tree: Tree, node: int, schema: Schema) -> _Split:
    """Describe a split. Of one branch per category, keep only the largest non-empty ones."""
    test, children = describe_split(tree, node, schema)
    lines = wrap(test, _LINE_LENGTH + 7, max_lines=3, placeholder="…")
    categories = categories_at(tree, node, schema)
    if not categories:
        return _Split(lines, dict.fromkeys(children, ""))
    heaviest = sorted(children, key=lambda child: -tree.rows[child])[:_MAX_BRANCHES]
    drawn = {
        child: category
        for child, category in zip(children, categories, strict=True)
        if child in heaviest and tree.rows[child] > 0
    }
    if len(drawn) < len(children):
        lines.append(f"({len(drawn)} of {len(children):,} shown)")
    return _Split(lines, drawn)


def _lay_out(node: int, category: str, depth: int, splits: _Splits, boxes: list[_Box]) -> _Box:
    """Lay out a subtree: tips in a row, and each split midway between its outer children."""
    if node in splits:
        below = splits[node].children.items()
        children = [_lay_out(child, name, depth + 1, splits, boxes) for child, name in below]
        box = _Box(node, (children[0].x + children[-1].x) / 2, depth, children, category)
    else:
        box = _Box(node, sum(not each.children for each in boxes), depth, [], category)
    boxes.append(box)
    return box


def _label(tree: Tree, box: _Box, splits: _Splits, classes: Labels) -> dict[str, object]:
    node = box.node
    if box.children:
        lines, colour = splits[node].lines, MUTED
    else:
        deeper = " …" if tree.first_child[node] >= 0 else ""
        lines = wrap(str(classes[tree.label[node]]), _LINE_LENGTH, max_lines=2, placeholder="…")
        # C4.5 has fractional counts.
        lines.append(f"{tree.rows[node]:,.1f}".removesuffix(".0") + deeper)
        colour = CLASS_COLOURS[tree.label[node] % len(CLASS_COLOURS)]
    texts = list(map(for_plotly, lines))
    if box.category:
        name = (
            box.category
            if len(box.category) < _LINE_LENGTH
            else box.category[: _LINE_LENGTH - 2] + "…"
        )
        texts.insert(0, f"<b>{for_plotly(name)}</b>")
    return {
        "x": box.x,
        "y": box.depth,
        "text": "<br>".join(texts),
        "showarrow": False,
        "bgcolor": PAPER,
        "bordercolor": colour,
        "borderwidth": 1 if box.children else 2.5,
        "borderpad": 3,
        "font": {"size": 12},
    }
