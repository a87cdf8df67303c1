"""Keep a study in a folder, with one manifest and one file for each unit.

A unit is one trial on one data set. Every file is written atomically, so a run may be killed at any
time. Each unit's file is stamped with its plan and trial number. A file from another study is
therefore ignored, and a lost manifest can be rebuilt from the units.
"""

import gzip
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode

from filelock import FileLock, Timeout

from ensviz._utils.errors import InputError
from ensviz._utils.files import expanded, write_atomically
from ensviz.study.plan import Plan
from ensviz.study.results import Record, Study
from ensviz.study.storage import encoding
from ensviz.study.storage.archive import MANIFEST, MAX_MANIFEST_BYTES, unpack
from ensviz.study.storage.encoding import DECODING_ERRORS, DamagedError

_LOCK = ".lock"
_MAX_UNIT_BYTES = 100_000_000  # once unpacked


@dataclass(frozen=True)
class Folder:
    """The folder of one study, with methods that read and write its files."""

    path: Path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the folder against other runs, or raise InputError if one has it.

        The lock is re-entrant, and is released if its process is killed.
        """
        with ExitStack() as stack:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self.path / _LOCK, timeout=0, is_singleton=True))
            except Timeout:
                raise InputError(
                    f"Another study is running in {self.path}: wait for it, or use another folder."
                ) from None
            except OSError as error:
                raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from None
            yield

    def write_manifest(self, study: Study) -> None:
        """Write the study's plan, package versions and failures to study.json."""
        self.write(MANIFEST, encoding.encode_manifest(study))

    def read_manifest(self) -> Study:
        """Return the study without its records.

        If the manifest is lost or damaged, the plan is rebuilt from the units' stamps.
        """
        try:
            return self._stored_manifest()[0]
        except DamagedError as error:
            if (plan := self._plan_of_units()) is not None:
                return Study(plan, {}, (), {})
            if not self.stored_units():
                raise
            raise DamagedError(
                f"{self.path / MANIFEST} is lost or damaged: run the study's command again, which "
                "rebuilds it and keeps the finished trials."
            ) from error

    def _stored_manifest(self) -> tuple[Study, int]:
        try:
            with (self.path / MANIFEST).open("rb") as file:
                content = file.read(MAX_MANIFEST_BYTES)
        except OSError:
            raise DamagedError(f"{self.path} is not a study: it has no {MANIFEST}.") from None
        return encoding.decode_manifest(content, str(self.path / MANIFEST))

    def _plan_of_units(self) -> Plan | None:
        """Rebuild the plan from the stamps. The majority decides, in case of a stray unit."""
        stamps: list[tuple[Plan, int]] = []
        for file in self.stored_units():
            with suppress(OSError, *DECODING_ERRORS):
                stamp, trial = encoding.stamped_plan(_unzipped(file)), int(file.stem)
                if stamp is not None and file == self._file(stamp.data[0].name, trial):
                    stamps.append((stamp, trial))
        if not stamps:
            return None
        usual = mode(str(stamp.protocol) for stamp, _ in stamps)
        stamps = [(stamp, trial) for stamp, trial in stamps if str(stamp.protocol) == usual]
        data = []
        for name in sorted({stamp.data[0].name for stamp, _ in stamps}):
            own = [(stamp.data[0], trial) for stamp, trial in stamps if stamp.data[0].name == name]
            trials = 1 + max(trial for _, trial in own)
            data.append(mode(replace(each, trials=trials) for each, _ in own))
        fullest = max((stamp for stamp, _ in stamps), key=lambda stamp: len(stamp.methods))
        return replace(fullest, data=tuple(data))

    def format_version(self) -> int | None:
        """Return the manifest's format number, or None if the manifest is lost or damaged."""
        with suppress(DamagedError):
            return self._stored_manifest()[1]
        return None

    def write_units(self, plan: Plan, name: str, record: Record) -> None:
        """Write each trial in `record`, which is of the data set `name`, to its own file."""
        for index, trial in enumerate(record.trials.tolist()):
            content = encoding.encode_record(record.trial(index), plan.for_dataset(name))
            self.write(self._file(name, trial).relative_to(self.path), gzip.compress(content, 6))

    def read_unit(
        self, plan: Plan, name: str, trial: int, unstamped: bool = False
    ) -> Record | None:
        """Return one stored trial, or None if it is missing, damaged or from another study.

        With `unstamped`, only a unit of format 1 is read, and it is assumed to belong to `plan`.
        """
        try:
            content, plan = _unzipped(self._file(name, trial)), plan.for_dataset(name)
            stamp = encoding.stamped_plan(content)
            if unstamped:
                stamp = None if stamp else plan
            elif stamp is None and self.format_version() == 1:
                stamp = self.read_manifest().plan.for_dataset(name)
            record = encoding.decode_record(content, stamp, plan)
        except encoding.NewerFormatError:
            raise
        except (OSError, *DECODING_ERRORS):
            return None
        return record if record.trials.tolist() == [trial] else None

    def stored_units(self) -> list[Path]:
        """List the files of all units, without checking their contents."""
        return sorted(self.path.glob("units/*/*.gz"))

    def unstamped_units(self) -> list[Path]:
        """List the files of the units of format 1, which do not say what plan they belong to."""
        found = []
        for file in self.stored_units():
            with suppress(OSError, *DECODING_ERRORS):
                found += [file] * (encoding.stamped_plan(_unzipped(file)) is None)
        return found

    def stored_trials(self, name: str) -> list[int]:
        """List the numbers of the trials that have a file for the data set `name`."""
        files = self._file(name, 0).parent.glob("[0-9][0-9][0-9][0-9].gz")
        return sorted(int(file.stem) for file in files)

    def load(self, plan: Plan | None = None) -> Study:
        """Load the finished trials of the folder's plan.

        To load other numbers of trials, pass a `plan` that asks for them.
        """
        study = self.read_manifest()
        study = replace(study, plan=plan or study.plan)
        records = {}
        for data in study.plan.data:
            trials = (trial for trial in self.stored_trials(data.name) if trial < data.trials)
            units = (self.read_unit(study.plan, data.name, trial) for trial in trials)
            if finished := [unit for unit in units if unit is not None]:
                records[data.name] = Record.join(finished)
        return replace(study, records=records)

    def is_finished(self, plan: Plan) -> bool:
        """Return whether every unit of `plan` is stored, with all of its methods."""
        # Units run in order, so one that is unfinished is found soonest from the end.
        units = (self.read_unit(plan, name, trial) for name, trial in reversed(plan.units))
        return all(unit is not None and not unit.pending_methods(plan.metric) for unit in units)

    def revision(self) -> tuple[Path, int, int]:
        """Return a cache key that changes whenever `load` would return something new."""
        changed = []
        for file in (self.path / MANIFEST, *self.stored_units()):
            with suppress(FileNotFoundError):  # another tab may be deleting the study
                changed.append(file.stat().st_mtime_ns)
        return self.path, len(changed), max(changed, default=0)

    def write(self, name: str | Path, content: bytes | Iterable[bytes]) -> None:
        """Write a file in the folder atomically. Raise InputError if that fails."""
        target = self.path / name
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, content)
        except OSError as error:
            raise InputError(
                f"Cannot write {target} ({error.strerror}): finished trials are kept, and the "
                "same command resumes."
            ) from None

    def _file(self, name: str, trial: int) -> Path:
        # A name may hold anything, and some file systems ignore case.
        plain = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40]
        digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:8]
        return self.path / f"units/{plain}-{digest}/{trial:04}.gz"


def open_study(path: Path) -> Study:
    """Load the study in a folder or a zip file. Raise InputError if it cannot be read."""
    try:
        path = expanded(path)
        return Folder(path).load() if path.is_dir() else unpack(path, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _unzipped(file: Path) -> bytes:
    with gzip.open(file) as unit:
        chunks: list[bytes] = []
        while (chunk := unit.read(2**20)) and len(chunks) * 2**20 < _MAX_UNIT_BYTES:
            chunks.append(chunk)
        return b"".join(chunks)
