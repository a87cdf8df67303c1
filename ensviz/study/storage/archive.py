"""Write a whole study as one zip file that can be sent to someone, and read it back."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

from ensviz._utils.errors import InputError
from ensviz.study.results import Study
from ensviz.study.storage import encoding
from ensviz.study.storage.encoding import reading

MANIFEST, ARCHIVE = "study.json", "study.zip"
MAX_BYTES = 1_000_000_000  # once unpacked
MAX_MANIFEST_BYTES = 2_000_000


def pack(study: Study) -> bytes:
    """Return the bytes of a zip file that holds the study's manifest and records."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, encoding.encode_manifest(study))
        for index, data in enumerate(study.plan.data):
            if (record := study.records.get(data.name)) is not None:
                content = encoding.encode_record(record, study.plan.for_dataset(data.name))
                archive.writestr(f"records/{index}", content)
    return buffer.getvalue()


def unpack(file: bytes | Path, source: str, max_bytes: int = MAX_BYTES) -> Study:
    """Read a study from a zip file's bytes or path. `source` names the file in error messages.

    Raise InputError if the file is damaged, or would unpack to more than `max_bytes`.
    """
    with reading(source):
        archive = zipfile.ZipFile(io.BytesIO(file) if isinstance(file, bytes) else file)
    with archive:
        if sum(entry.file_size for entry in archive.infolist()) > max_bytes:
            raise InputError(f"{source} unpacks to over the limit of {max_bytes / 1e6:g} MB.")
        with reading(source):
            return _study(archive, source, max_bytes)


def _study(archive: zipfile.ZipFile, source: str, max_bytes: int) -> Study:
    study, version = encoding.decode_manifest(_read(archive, MANIFEST, MAX_MANIFEST_BYTES), source)
    present, records = set(archive.namelist()), {}
    for index, data in enumerate(study.plan.data):
        if f"records/{index}" in present:
            content, plan = (
                _read(archive, f"records/{index}", max_bytes),
                study.plan.for_dataset(data.name),
            )
            stamp = plan if version == 1 else encoding.stamped_plan(content)
            records[data.name] = encoding.decode_record(content, stamp, plan)
    return replace(study, records=records)


def _read(archive: zipfile.ZipFile, name: str, max_bytes: int) -> bytes:
    # This guards against zip bombs. zipfile limits what it unpacks only for stored or deflated
    # entries, and only when `read` is given a size.
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("not our compression")
    with archive.open(entry) as file:
        return file.read(min(entry.file_size, max_bytes))
