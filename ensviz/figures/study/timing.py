"""Error against the time that pruning takes."""

from ensviz.figures.scene import Panel
from ensviz.figures.study.looks import look
from ensviz.figures.style import LEGEND_ON_TOP, figure, padded
from ensviz.study.plan import WHOLE
from ensviz.study.summary import Summary
from ensviz.study.tables import keeping


def timing_panel(summary: Summary) -> Panel:
    plan, errors = summary.study.plan, summary.errors.mean()
    traces, lines = [], []
    for method, seconds in summary.timings.items():
        style = look(plan, method)
        traces.append(
            {
                "x": [1000 * max(seconds, 1e-6)],
                "y": [errors[method]],
                "name": style.name,
                "mode": "markers+text",
                "marker": style.marker(14),
                "text": [style.name],
                "textposition": "top center",
                "cliponaxis": False,
                "showlegend": False,
                "hovertemplate": "%{text}: %{y:.2%} in %{x:.3~r} ms<extra></extra>",
            }
        )
    for whole in (name for name in WHOLE if name in errors):
        style, error = look(plan, whole), float(errors[whole])
        across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": error, "y1": error}
        line = {"color": style.colour, "dash": style.dash, "width": 1.2}
        lines.append(across | {"line": line, "name": style.name, "showlegend": True})
    y_range = padded(errors.min(), errors.max(), share=0.1, least=0.001)
    xaxis = {"type": "log", "dtick": "D2", "tickformat": ",~r"}
    return Panel(
        "timing",
        figure(
            traces,
            shapes=lines,
            xaxis=xaxis | {"title": {"text": "Milliseconds to prune one split at every size"}},
            yaxis={"title": {"text": "Mean test error"}, "tickformat": ".2~%", "range": y_range},
            legend=LEGEND_ON_TOP,
            showlegend=True,
        ),
        "Error against pruning time",
        f"Lower left is better. Means over the data sets, keeping at most "
        f"{keeping(summary.size, plan.members)}. Times belong to the machine that ran the study.",
        height=390,
    )
