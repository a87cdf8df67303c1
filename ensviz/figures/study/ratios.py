"""Draw the best pruning ratio of each method on each data set."""

from collections.abc import Sequence

from ensviz._utils.escape import for_plotly
from ensviz.figures.scene import Panel
from ensviz.figures.study.method_styles import method_style, score_format
from ensviz.figures.style import GRID, HIGHLIGHT, LEGEND_ON_TOP, faded, figure
from ensviz.study.analysis.summary import Summary
from ensviz.study.analysis.tables import BEST_NOTE
from ensviz.study.papers.eigcons.published import ADVISED_RATIOS


def ratios_panel(summary: Summary, methods: Sequence[str] | None = None) -> Panel:
    """Return a dot plot of the best ratios, with bars over the ratios that score nearly as well."""
    plan, names, best = summary.study.plan, list(summary.study.records), summary.best
    methods = list(dict.fromkeys(best["method"])) if methods is None else methods
    traces = []
    for index, method in enumerate(methods):
        rows, style = best[best["method"] == method], method_style(plan, method)
        near = {
            "array": ((rows["near_to"] - rows["size"]) / plan.members).tolist(),
            "arrayminus": ((rows["size"] - rows["near_from"]) / plan.members).tolist(),
        }
        shift = 0.7 * ((index + 0.5) / len(methods) - 0.5)
        traces.append(
            {
                "x": rows["ratio"].tolist(),
                "y": [names.index(name) + shift for name in rows["dataset"]],
                "customdata": rows[[summary.metric, "kept"]].to_numpy().tolist(),
                "name": style.name,
                "mode": "markers",
                "marker": style.marker(9),
                "error_x": near | {"color": faded(style.colour, 0.5), "width": 0, "thickness": 2},
                "hovertemplate": f"{style.name}: %{{customdata[0]:{score_format(summary.metric)}}} "
                "at %{x:.0%}, really keeping %{customdata[1]:.1~f}<extra></extra>",
            }
        )
    low, high = ADVISED_RATIOS
    advised = {"type": "rect", "x0": low, "x1": high, "yref": "paper", "y0": 0, "y1": 1}
    shading = {"fillcolor": faded(HIGHLIGHT, 0.16), "line": {"width": 0}, "layer": "below"}
    yaxis = {
        "tickvals": list(range(len(names))),
        "ticktext": [f"{for_plotly(name)} " for name in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "minor": {
            "tickvals": [row + 0.5 for row in range(len(names))],
            "showgrid": True,
            "gridcolor": GRID,
        },
    }
    return Panel(
        "ratios",
        figure(
            traces,
            shapes=[advised | shading | {"name": "The paper's advice", "showlegend": True}],
            xaxis={"title": {"text": "Share kept"}, "tickformat": ".0%", "range": [0, 1.02]},
            yaxis=yaxis,
            legend=LEGEND_ON_TOP,
            showlegend=True,
        ),
        "The best ratio on each data set",
        BEST_NOTE,
        height_px=170 + len(names) * (10 + 9 * len(methods)),
    )
