"""Write a short Python script that repeats a run of the dashboard through the public interface."""

from collections.abc import Mapping
from importlib.metadata import version
from string import Template
from typing import Any

from ensviz._utils.files import PathName, expanded
from ensviz.experiment import Screen
from ensviz.experiment.spec import trains_on
from ensviz.experiment.viewing.summary import difference_scale, score_format
from ensviz.pruning.custom import own_methods
from ensviz.reports.origin import Origin
from ensviz.reports.tables import STAMP

# These settings do not apply to a table of predictions or to a fitted model.
_FOR_TRAINING = ("ensemble", "learner", "depth", "members", "prune_on", "fair")
_PRINTING = Template("""
print(result["headline"])
for row in result["table"]:
    name = row["method"].replace("Unpruned", "First k")
    score = f"{row['rows']} {row['metric']} {row['score']:$score}"
    change = f"{${factor}row['change']:+$digits}$unit from full"
    if row["change_low"] is not None:
        low, high = ${factor}row["change_low"], ${factor}row["change_high"]
        change += f" (95%: {low:+$digits} to {high:+$digits})"
    print(f"{name}: keeps {round(row['members'], 1):g}, {score}, {change}")

# For the charts: ensviz.plot(data, **settings)["curve"].show()
""")


def script(screen: Screen, origin: Origin | None = None) -> bytes:
    """Return the source of a script that computes and prints the numbers on `screen`.

    `origin` says how the user's file was read, and is None for a bundled data set. The user's own
    text appears in the script only inside string literals.
    """
    metric = screen.metric
    factor, unit = ("100 * ", " points") if metric.percent else ("", "")
    lines = [
        f'"""Repeat a run of the dashboard. Written by {STAMP}.',
        "",
        f"The numbers repeat exactly with {libraries()}.",
        '"""',
        "",
        *_model_import(origin),
        "import ensviz",
        "",
        *(
            f"# First register your own method: ensviz.register_method({name!r}, function)"
            for name in own_methods(screen.experiment.methods_to_run)
        ),
        *_loading(screen, origin),
        "settings = dict(",
        *_keywords(settings_in_use(screen)),
        *_model(screen, origin),
        ")",
        "result = ensviz.compare(data, **settings)",
        _PRINTING.substitute(
            factor=factor, unit=unit, digits=difference_scale(metric)[1], score=score_format(metric)
        ),
    ]
    return "\n".join(lines).encode()


def settings_in_use(screen: Screen) -> dict[str, Any]:
    """Return the settings that affect the numbers on `screen`, by their names in a link.

    Settings at their default are included, so that an export still repeats if a default changes.
    """
    unused = ("data", *(_FOR_TRAINING if not trains_on(screen.dataset) else ()))
    settings = screen.view.flat().items()
    return {name: value for name, value in settings if name not in unused and value is not None}


def libraries() -> str:
    """Return the names and versions of the libraries that the numbers depend on."""
    return ", ".join(f"{name} {version(name)}" for name in ("scikit-learn", "numpy", "scipy"))


def skops_types(model_file: PathName) -> tuple[str, ...] | None:
    """Return the types that skops must be told to trust to open a file, or None for a pickle.

    Call this only for a file that has been opened already: each of its types is then either
    scikit-learn's, or one that the user has named with `--trust`.
    """
    from skops.io import get_untrusted_types

    with expanded(model_file).open("rb") as file:
        is_skops = file.read(2) == b"PK"
    return tuple(get_untrusted_types(file=expanded(model_file))) if is_skops else None


def _loading(screen: Screen, origin: Origin | None) -> list[str]:
    if origin is None:
        return [f"data = ensviz.load_dataset({screen.experiment.data!r})"]
    options = origin.options.keywords() | {"target": screen.dataset.y.name}
    if origin.model_file and len(options) == 1:
        # Passing the file's name lets the model see the cells exactly as they are written.
        return ["# Run this in the folder that holds your files.", f"data = {origin.file_name!r}"]
    return [
        "# Run this in the folder that holds your file, or put its path here.",
        "data = ensviz.read_table(",
        f"    {origin.file_name!r},",
        *_keywords(options),
        ")",
    ]


def _model_import(origin: Origin | None) -> list[str]:
    if origin is None or origin.model_file is None:
        return []
    return ["import joblib" if origin.skops_types is None else "import skops.io"]


def _model(screen: Screen, origin: Origin | None) -> list[str]:
    if origin is None or (name := origin.model_file) is None:
        return []
    target = f"    target={screen.dataset.y.name!r},"
    if origin.skops_types is None:
        return [target, f"    model=joblib.load({name!r}),"]
    return [
        target,
        "    # skops refuses a file that names other types than the model had when it was served.",
        "    model=skops.io.load(",
        f"        {name!r},",
        "        trusted=[",
        *(f"            {each!r}," for each in origin.skops_types),
        "        ],",
        "    ),",
    ]


def _keywords(values: Mapping[str, Any]) -> list[str]:
    return [f"    {name}={value!r}," for name, value in values.items()]
