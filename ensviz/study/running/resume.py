"""Prepare a folder for a plan: keep usable trials, upgrade old ones and refuse another study's."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ensviz._utils.errors import InputError
from ensviz._utils.files import PARTIAL
from ensviz.study.plan import Plan
from ensviz.study.results import Study
from ensviz.study.running.trial import package_versions, run_unit
from ensviz.study.storage.archive import ARCHIVE, MANIFEST, unpack
from ensviz.study.storage.encoding import DamagedError
from ensviz.study.storage.folder import Folder
from ensviz.tables import Dataset


def prepare_folder(plan: Plan, datasets: Sequence[Dataset], folder: Folder) -> Study:
    """Make `plan` the folder's plan, and return the study that its new manifest describes.

    Every stored unit that fits the plan is kept. Raise InputError if the folder holds a study with
    other settings.
    """
    with folder.locked():
        before = _adopt_existing(plan, datasets, folder)
        for left in (*folder.path.glob(f"*{PARTIAL}"), *folder.path.glob(f"units/*/*{PARTIAL}")):
            left.unlink(missing_ok=True)  # left by a run that was killed while writing
        now = package_versions()
        versions = [each for each in (before.versions if before else ()) if each != now]
        study = Study(plan, {}, (*versions, now), {})
        folder.write_manifest(study)
        return study


def _adopt_existing(plan: Plan, datasets: Sequence[Dataset], folder: Folder) -> Study | None:
    """Check and upgrade what the folder holds. Return the study found there, if any."""
    described = (folder.path / MANIFEST).exists()
    if not folder.stored_units():
        if not described and (folder.path / ARCHIVE).exists():
            return _unpack_into(plan, datasets, folder)
        if not described and (folder.path / "results.csv").exists():
            raise InputError(
                f"{folder.path} has a results.csv that is not ours: use another folder."
            )
        return None
    before, version = None, folder.format_version()
    with suppress(DamagedError):
        before = folder.read_manifest()
    if before is not None:
        current = _require_compatible(before.plan, plan, datasets, folder)
        if version == 1:
            _upgrade_format_1(before.plan, current, datasets, folder)
    if version is None and folder.unstamped_units():
        _check_by_running(plan, datasets, folder)
        _upgrade_format_1(plan, plan, datasets, folder)
    return before


def _require_compatible(
    stored: Plan, plan: Plan, datasets: Sequence[Dataset], folder: Folder
) -> Plan:
    stored = stored.with_current_fingerprints(datasets)
    if differences := stored.differences(plan):
        raise InputError(
            f"{folder.path} holds a study with other settings ({'; '.join(differences)}): use its "
            "settings and name all its methods and data sets, with any new ones, or use another "
            "folder."
        )
    return stored


def _unpack_into(plan: Plan, datasets: Sequence[Dataset], folder: Folder) -> Study:
    study = unpack(folder.path / ARCHIVE, str(folder.path / ARCHIVE))
    study = replace(study, plan=_require_compatible(study.plan, plan, datasets, folder))
    for name, record in study.records.items():
        folder.write_units(study.plan, name, record)
    return study


def _upgrade_format_1(
    stored: Plan, current: Plan, datasets: Sequence[Dataset], folder: Folder
) -> None:
    """Rewrite the units of format 1 with a stamp. Their scores do not change."""
    rows = {dataset.name: len(dataset.y) for dataset in datasets}
    for name in (each.name for each in stored.data):
        for trial in folder.stored_trials(name):
            record = folder.read_unit(stored, name, trial, unstamped=True)
            # Each row is tested twice in a trial, which exposes a unit from another data set.
            if record is not None and record.n_test_rows.sum() == 2 * rows[name]:
                folder.write_units(current, name, record)


def _check_by_running(plan: Plan, datasets: Sequence[Dataset], folder: Folder) -> None:
    """Raise InputError unless the unstamped units belong to `plan`.

    With no manifest and no stamps, the only way to tell is to run one trial of each data set again
    and compare the results.
    """
    unexplained = {file.parent for file in folder.unstamped_units()}
    matched = 0
    for dataset in datasets:
        for trial in folder.stored_trials(dataset.name):
            if (stored := folder.read_unit(plan, dataset.name, trial, unstamped=True)) is not None:
                again = run_unit(plan, dataset, trial, plan.ids)
                same = (
                    np.array_equal(getattr(stored, k), getattr(again, k))
                    for k in ("baseline_wrong", "wrong")
                )
                matched += all(same)
                break
    if matched < len(unexplained):
        raise InputError(
            f"{folder.path / MANIFEST} is lost or damaged, and these settings do not give the "
            "trials stored there: use the study's own settings, methods and data sets, or another "
            "folder."
        )
