"""The `ensviz inspect` command, which shows how a file is read and trains nothing."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensviz.cli.reading import Reading, reading_flags

if TYPE_CHECKING:
    from ensviz.tables import Dataset


@reading_flags()
def inspect(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file, or a bundled set's name.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    *,
    reading: Reading,
) -> None:
    """Show how a file is read.

    This lists its rows, features and classes, and everything that was guessed while reading it.
    """
    from ensviz.tables import open_data

    dataset = open_data(file, **reading)
    print(json.dumps(_summary(dataset), indent=2) if as_json else _description(dataset))


def _summary(dataset: "Dataset") -> dict[str, Any]:
    counts = dataset.y[: 0 if dataset.is_regression else None].value_counts().sort_index()
    return {
        "rows": len(dataset.y),
        "features": list(dataset.X.columns),
        "target": dataset.y.name,
        "class_counts": {str(label): int(count) for label, count in counts.items()},
        "notes": list(dataset.notes),
    }


def _description(dataset: "Dataset") -> str:
    from ensviz.tables.dataset import date_columns
    from ensviz.tables.wording import counted

    summary = _summary(dataset)
    noun = "member" if dataset.holds_votes else "feature"
    features, dates = {}, date_columns(dataset.X)
    for name, column in dataset.X.items():
        kind = "date" if name in dates else "numeric"
        if column.dtype == "category":
            kind = f"nominal, {counted(column.nunique(), 'value')}"
        missing = int(column.isna().sum())
        features[str(name)] = f"{kind}, {missing:,} missing" if missing else kind
    classes = {label: counted(rows, "row") for label, rows in summary["class_counts"].items()}
    task = f"{len(classes):,} classes"
    if dataset.is_regression:
        task = "a number to predict"
        classes = {"lowest": f"{dataset.y.min():g}", "highest": f"{dataset.y.max():g}"}
    lines = [
        f"{dataset.name}: {counted(summary['rows'], 'row')}, {counted(len(features), noun)}, "
        f"{task}",
        *_section(f"Target: {summary['target']}", classes),
        *_section(f"{noun.title()}s", features),
        *(["", "Notes", *(f"  {note}" for note in dataset.notes)] if dataset.notes else []),
    ]
    return "\n".join(" ".join(line.splitlines()) for line in lines)


def _section(title: str, entries: dict[str, str]) -> list[str]:
    width = min(40, max(map(len, entries)))
    return ["", title, *(f"  {name:<{width}}  {words}" for name, words in entries.items())]
