"""Convert a study's manifest and records to bytes and back. They hold JSON and numbers, no code.

Format 2 is written, and formats 1 and 2 are read. Format 2 adds a checksum to the manifest. To each
record it adds the metrics besides the error, and a stamp: the plan that the record belongs to,
reduced to the record's own data set.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ensviz._utils.errors import InputError
from ensviz.pruning.metrics import METRICS
from ensviz.study.plan import FULL, SPLITS, Plan
from ensviz.study.results import ABSENT, Record, Study

FORMAT = 2
# What reading a damaged or foreign file can raise.
DECODING_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


class DamagedError(InputError):
    """Raised when a file is damaged, or was not written by ensviz."""


class NewerFormatError(InputError):
    """Raised when a newer release wrote a file. It may be intact, so it must not be replaced."""


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Turn any error from decoding, within this context, into a DamagedError about `source`."""
    try:
        yield
    except NewerFormatError:
        raise
    except DECODING_ERRORS:
        raise DamagedError(f"{source} is not an ensviz study, or is damaged.") from None


def check_format(stored: Mapping[str, int], source: str) -> None:
    """Raise NewerFormatError if the stored format number is higher than this release reads."""
    if stored["format"] > FORMAT:
        raise NewerFormatError(f"{source} was written by a newer ensviz: upgrade to open it.")


def encode_manifest(study: Study) -> bytes:
    """Return the JSON manifest of a study, which holds everything except its records."""
    stored = {"format": FORMAT, "plan": study.plan.as_dict(), "versions": study.versions}
    stored |= {"failures": study.failures, "checksum": _checksum(stored["plan"])}
    return json.dumps(stored, indent=1).encode()


def decode_manifest(content: bytes, source: str) -> tuple[Study, int]:
    """Return the study that a manifest describes, without records, and the format number."""
    with reading(source):
        stored = json.loads(content)
        check_format(stored, source)
        if stored.get("checksum") != (_checksum(stored["plan"]) if stored["format"] > 1 else None):
            raise ValueError("the plan has been altered")
        versions = tuple(_texts(each) for each in stored["versions"])
        study = Study(Plan.from_dict(stored["plan"]), {}, versions, _texts(stored["failures"]))
        return study, stored["format"]


def _checksum(plan: object) -> str:
    return hashlib.sha256(json.dumps(plan, sort_keys=True).encode()).hexdigest()[:16]


def encode_record(record: Record, stamp: Plan) -> bytes:
    """Encode a record as a line of JSON, followed by its large arrays in binary.

    `wrong` and `kept` are stored as the differences from one size to the next, plus 128, in 32-bit
    integers. The lowest bytes of all the integers come first, then the second bytes, and so on. The
    last three quarters are then nearly all 0, and compress well. The other metrics follow as 64-bit
    floats.
    """
    head: dict[str, Any] = {
        "trials": record.trials.tolist(),
        "tested": record.n_test_rows.tolist(),
        "whole": record.baseline_wrong.tolist(),
        "seconds": record.seconds.tolist(),
    }
    head |= {"methods": record.methods, "refusals": record.refusals}
    head |= {"format": FORMAT, "plan": stamp.as_dict()}
    head["metrics"] = {name: whole.tolist() for name, (whole, _) in record.other_metrics.items()}
    steps = np.diff(np.stack([record.wrong, record.kept]), prepend=0) + 128
    planes = steps.astype("<i4").ravel().view(np.uint8).reshape(-1, 4).T
    scores = [curves.astype("<f8").tobytes() for _, curves in record.other_metrics.values()]
    return b"".join([json.dumps(head).encode(), b"\n", planes.tobytes(), *scores])


def stamped_plan(content: bytes) -> Plan | None:
    """Return the plan that an encoded record is stamped with, or None if it is of format 1.

    Raise one of DECODING_ERRORS if `content` is not a record.
    """
    head = json.loads(content[: content.index(b"\n")])
    if "format" not in head:
        return None
    check_format(head, "A trial of this study")
    return Plan.from_dict(head["plan"])


def decode_record(content: bytes, stamp: Plan | None, plan: Plan) -> Record:
    """Decode a record with this `stamp`, for use in `plan`, which must have one data set.

    Raise one of DECODING_ERRORS if the record is damaged or belongs to another study.
    """
    if stamp is None or stamp.differences(plan):
        raise ValueError("it belongs to another study")
    line, _, body = content.partition(b"\n")
    head: dict[str, Any] = json.loads(line)
    n, methods = len(head["trials"]), tuple(sorted(stamp.ids))
    shape = (n, SPLITS, len(methods), stamp.members)
    count, metrics = 8 * int(np.prod(shape)), head.get("metrics", {})
    steps = np.frombuffer(body, np.uint8, count).reshape(4, -1).T.copy().view("<i4") - 128
    wrong, kept = steps.reshape(2, *shape).cumsum(axis=-1, dtype=np.int32)
    scores = np.frombuffer(body[count:], "<f8").reshape(len(metrics), *shape)
    record = Record(
        methods,
        np.array(head["trials"], dtype=int).reshape(n),
        np.array(head["tested"], dtype=int).reshape(n, SPLITS),
        np.array(head["whole"], dtype=int).reshape(n, SPLITS, 2),
        wrong,
        kept,
        np.array(head["seconds"], dtype=float).reshape(n, len(methods)),
        _texts(head["refusals"]),
        {
            name: (np.array(whole, dtype=float).reshape(n, SPLITS, 2), curves)
            for (name, whole), curves in zip(metrics.items(), scores, strict=True)
            if name in METRICS
        },
    )
    if tuple(head["methods"]) != methods or not _is_consistent(record):
        raise ValueError("the numbers are impossible")
    return record.with_methods(plan.ids)


def _is_consistent(record: Record) -> bool:
    most = np.maximum(record.wrong.max(axis=(2, 3)), record.baseline_wrong.max(axis=2))
    floats = [record.seconds, *(each for pair in record.other_metrics.values() for each in pair)]
    return bool(
        record.n_test_rows.min() > 0
        and record.trials.min() >= 0
        and (most <= record.n_test_rows).all()
        and min(record.wrong.min(), record.baseline_wrong.min()) >= ABSENT
        and record.has(FULL)
        and all(((each >= ABSENT) & (each < 1e9)).all() for each in floats)
    )


def _texts(stored: dict[object, object]) -> dict[str, str]:
    return {str(key): str(value) for key, value in stored.items()}
