"""The `ensviz publish` command, which writes a static site for students and a key for teachers."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ensviz._utils.errors import InputError
from ensviz._utils.files import expanded
from ensviz.cli.reading import Reading, reading_flags
from ensviz.cli.run import progress_bar

if TYPE_CHECKING:
    from ensviz.tables import Dataset


def _repeatable(flag: str, metavar: str, about: str) -> Any:
    how = "Repeat for each, or say `none` to leave the page out."
    return Option(flag, metavar=metavar, help=f"{about}. {how}")


@reading_flags()
def publish(
    out: Annotated[Path, Option("--out", metavar="DIR", help="The site's folder.")],
    title: Annotated[
        str | None, Option(metavar="TEXT", help="The title on every page. Default: {title}.")
    ] = None,
    lesson: Annotated[
        list[str] | None,
        _repeatable("--lesson", "ID", "A lesson, by id or number. Default: {lessons}"),
    ] = None,
    data: Annotated[
        list[str] | None,
        _repeatable("--data", "DATA", "A bundled data set or a file. Default: {data}"),
    ] = None,
    shape: Annotated[
        list[str] | None, _repeatable("--shape", "ID", "A playground shape. Default: {shapes}")
    ] = None,
    paper: Annotated[bool, Option(help="Include the Paper page.")] = True,
    seed: Annotated[
        int | None,
        Option(metavar="N", help="The seed for every page and for the lab. Default: {seed}."),
    ] = None,
    seeds: Annotated[
        int | None, Option(metavar="N", help="How many seeds each lesson offers. Default: {seeds}.")
    ] = None,
    key: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where to write the teacher's key. Default: DIR-key.html."),
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="How many processes to use.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Write a static site for a class.

    It holds the lessons, the playground and the main screen, and students need only a browser.
    """
    from ensviz.reports.site import Site, build, folder

    given: dict[str, Any] = {"title": title, "seed": seed, "seeds": seeds, "paper": paper}
    for name, values in {"lessons": lesson, "data": data, "shapes": shape}.items():
        given[name] = [] if values == ["none"] else values or None
    given["data"] = _read_files(given["data"], reading)
    site = Site(**{name: value for name, value in given.items() if value is not None})
    out = expanded(out)
    key = folder.check_places(out, key and expanded(key), inputs=data or ())
    for sentence in site.disclosures():
        print(sentence, flush=True)
    with progress_bar():
        published = build(site, workers or min(4, os.cpu_count() or 1))
    folder.write(published, out, key)
    megabytes = sum(map(len, published.files.values())) / 1e6
    print(f"The site ({megabytes:.1f} MB): open {out / 'index.html'}, or upload the whole folder.")
    print(f"The teacher's key, to keep to yourself: {key}")


def publish_help() -> dict[str, Any]:
    """Return the defaults that the help of `ensviz publish` quotes."""
    from ensviz.reports.site import Site

    return {
        name: ", ".join(default) if isinstance(default, tuple) else default
        for name, default in vars(Site()).items()
    }


def _read_files(names: list[str] | None, reading: Reading) -> "list[str | Dataset] | None":
    """Read each file in `names` with the reading flags. A bundled set's name stays a name."""
    from ensviz.tables import is_bundled, open_data

    files = {name: open_data(name, **reading) for name in names or [] if not is_bundled(name)}
    if reading and not files:
        raise InputError("The flags for reading are for a file of your own: name it with --data.")
    for dataset in files.values():
        for note in dataset.notes:
            print(f"Note: {note}", file=sys.stderr)
    return None if names is None else [files.get(name, name.lower()) for name in names]
