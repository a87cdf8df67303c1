"""`ensviz compress`: write a smaller model to a file, and say what that cost."""

import json
import re
import warnings
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from ensviz._utils.errors import InputError
from ensviz.cli.reading import CHOICES, Reading, reading_flags

if TYPE_CHECKING:
    from ensviz.experiment.shipping import Sample

_BYTES_PER_UNIT = {
    **{"": 1, "b": 1},
    **{f"{prefix}{b}": 1000**power for power, prefix in enumerate("kmg", 1) for b in ("", "b")},
    **{f"{prefix}ib": 1024**power for power, prefix in enumerate("kmg", 1)},
}


@reading_flags(without=tuple(name for name in CHOICES if name != "target"))
def compress(
    model: Annotated[
        str,
        Argument(metavar="MODEL", help="The model's file. Open only a joblib or pickle you trust."),
    ],
    data: Annotated[str, Argument(metavar="DATA", help="Rows like those to be predicted.")],
    out: Annotated[
        str,
        Option(
            metavar="FILE",
            help="Where to write. The ending sets the format: .joblib, .pkl, .skops, .onnx, "
            "LightGBM's .txt, or XGBoost's .json or .ubj.",
        ),
    ],
    size: Annotated[
        str | None,
        Option(
            metavar="N",
            help="How many trees to keep, a share like 0.1, or auto. With no limit given, 10.",
        ),
    ] = None,
    max_leaves: Annotated[
        int | None, Option(metavar="N", min=1, help="The most leaves, over all the trees.")
    ] = None,
    max_bytes: Annotated[
        str | None, Option(metavar="SIZE", help="The largest file, such as 20kB, 64KiB or 1.5MB.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="New rows on which to judge the written file.")
    ] = None,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="Also write the evidence as an offline page.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the evidence as JSON.")] = False,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="The seed.")] = 0,
    trust: Annotated[
        list[str] | None, Option(metavar="TYPE", help="Let a skops file build this type.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Shrink a fitted forest or boosted model, and measure what that costs."""
    from ensviz._utils.files import refuse_to_overwrite
    from ensviz.cli.progress import showing_checkpoints
    from ensviz.experiment.shipping import ship
    from ensviz.formats.model_files import file_format, load_model_file
    from ensviz.reports.compressed import report_page, summary_lines

    limit, notes = _limit(size, max_leaves, max_bytes), list[str]()
    out_path, report_path = _writable(out), None if report is None else _writable(report)
    ending = out_path.suffix.lower()
    file_format(ending)
    if report_path and report_path.suffix.lower() not in (".html", ".htm"):
        raise InputError("The name after --report must end in .html.")
    refuse_to_overwrite([out, report], [model, data, test])
    with warnings.catch_warnings(record=True) as caught, showing_checkpoints():
        warnings.simplefilter("always", UserWarning)
        original = load_model_file(model, trust or ())
        rows, test_rows = _read_samples(original, data, test, reading, notes)
        shipment = ship(
            original, rows, ending, test=test_rows, seed=seed, with_curve=bool(report), **limit
        )
    evidence = shipment.evidence
    warned = (" ".join(str(each.message).split()) for each in caught)
    evidence["notes"] = list(dict.fromkeys([*notes, *warned, *evidence["notes"]]))
    files = {out_path: shipment.contents}
    if report_path:
        files[report_path] = report_page(shipment, Path(model).name, out_path.name).encode(
            errors="replace"  # a file's name may not be valid UTF-8
        )
    for note in evidence["notes"]:
        typer.echo(f"Note: {note}", err=True)
    for path, contents in files.items():
        _write(path, contents)
    typer.echo(
        json.dumps(evidence, allow_nan=False) if as_json else "\n".join(summary_lines(evidence))
    )
    for path in files:
        typer.echo(f"Wrote {path}", err=as_json)


def _limit(size: str | None, max_leaves: int | None, max_bytes: str | None) -> dict[str, Any]:
    """Return the one limit that was given, as a keyword of `compress`."""
    if sum(each is not None for each in (size, max_leaves, max_bytes)) > 1:
        raise InputError("Give only one of --size, --max-leaves and --max-bytes.")
    if max_bytes is not None:
        return {"max_bytes": _bytes(max_bytes)}
    return {"max_leaves": max_leaves} if size is None else {"size": _size(size)}


def _size(text: str) -> Any:
    if text.lower() == "auto":
        return "auto"
    try:
        if text.endswith("%"):
            return float(text[:-1]) / 100
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    except ValueError:
        raise InputError(f"The size must be a count, a share or 'auto', not {text!r}.") from None


def _bytes(text: str) -> int:
    found = re.fullmatch(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+) ?([a-z]*)", text.strip().lower())
    count = int(Decimal(found[1]) * _BYTES_PER_UNIT.get(found[2], 0)) if found else 0
    if count < 1:
        raise InputError(
            f"--max-bytes takes a size such as 20000, 20kB, 64KiB or 1.5MB, not {text!r}."
        )
    return count


def _writable(name: str) -> Path:
    from ensviz._utils.files import expanded

    path = expanded(name)
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {str(path.parent)!r} to write in.")
    if path.is_dir():
        raise InputError(f"{name!r} is a folder: name a file to write.")
    return path


def _write(path: Path, contents: bytes) -> None:
    from ensviz._utils.files import write_atomically

    try:
        write_atomically(path, contents)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {(error.strerror or '').lower()}.") from None


def _read_samples(
    model: Any, data: str, test: str | None, reading: Reading, notes: list[str]
) -> "tuple[Sample, Sample | None]":
    """Read DATA and the test file. Either may lack the target's column, if the other has it."""
    from ensviz.experiment.shipping import Sample
    from ensviz.formats.model_rows import has_column, read_rows_for
    from ensviz.formats.user_model import UserModel

    user_model, options = UserModel.of(model), dict(reading)
    _ = user_model.ensemble  # a model that cannot be compressed is the first thing to report
    target = options.pop("target", None)
    if test is None:
        return Sample(*read_rows_for(user_model, data, notes, target, **options)), None
    test_notes: list[str] = []
    in_data, in_test = (target and has_column(path, target, **options) for path in (data, test))
    data_target = None if in_test and not in_data else target
    rows = Sample(*read_rows_for(user_model, data, notes, data_target, **options))
    try:
        test_rows = read_rows_for(
            user_model, test, test_notes, target if in_test else None, **options
        )
    except InputError as error:
        raise InputError(f"--test: {error}") from error
    if target and not in_test:
        test_notes.append(f"There is no column {target!r}, so there are no scores.")
    notes += [f"--test: {note}" for note in test_notes]
    return rows, Sample(*test_rows)
