"""Draw each method's score against the time that it takes to prune."""

from ensviz.figures.scene import Panel
from ensviz.figures.study.method_styles import better_direction, method_style, score_format
from ensviz.figures.style import LEGEND_ON_TOP, figure, padded
from ensviz.study.analysis.summary import Summary
from ensviz.study.analysis.tables import metric_name, size_text
from ensviz.study.plan import BASELINES


def timing_panel(summary: Summary) -> Panel:
    """Return a scatter plot of mean score against pruning time, with the baselines as lines."""
    plan, scores = summary.study.plan, summary.scores.mean()
    traces, lines, digits, name = [], [], score_format(summary.metric), metric_name(summary)
    work = "once" if summary.timed_once else "at every size"
    for method, seconds in summary.timings.items():
        style = method_style(plan, method)
        traces.append(
            {
                "x": [1000 * max(seconds, 1e-6)],
                "y": [scores[method]],
                "name": style.name,
                "mode": "markers+text",
                "marker": style.marker(14),
                "text": [style.name],
                "textposition": _label_place(summary, method),
                "cliponaxis": False,
                "showlegend": False,
                "hovertemplate": f"%{{text}}: %{{y:{digits}}} in %{{x:.3~r}} ms<extra></extra>",
            }
        )
    for whole in filter(scores.__contains__, BASELINES):
        style, score = method_style(plan, whole), float(scores[whole])
        across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": score, "y1": score}
        line = {"color": style.colour, "dash": style.dash, "width": 1.2}
        lines.append(across | {"line": line, "name": style.name, "showlegend": True})
    y_range = padded(scores.min(), scores.max(), fraction=0.15, min_padding=0.001)
    xaxis = {"type": "log", "dtick": "D2", "tickformat": ",~r"}
    return Panel(
        "timing",
        figure(
            traces,
            shapes=lines,
            xaxis=xaxis | {"title": {"text": f"Milliseconds to prune one split {work}"}},
            yaxis={"title": {"text": f"Mean {name}"}, "tickformat": digits, "range": y_range},
            legend=LEGEND_ON_TOP,
            showlegend=True,
        ),
        f"T{name[1:]} against pruning time",
        f"{better_direction(summary.metric)} and further left is better. Means over the data sets, "
        f"keeping at most {size_text(summary.size, plan.members)}. Times belong to the machine "
        "that ran the study.",
        height_px=390,
    )


def _label_place(summary: Summary, method: str) -> str:
    """Place a method's label above its point, or below if it would clash with an earlier one."""
    times, scores = summary.timings, summary.scores.mean()
    near = [
        name
        for name in list(times)[: list(times).index(method)]
        if times[name] / 1.5 <= times[method] <= times[name] * 1.5
        and abs(scores[name] - scores[method]) <= (scores.max() - scores.min()) / 15
    ]
    return "bottom center" if len(near) % 2 else "top center"
