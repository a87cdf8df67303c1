import hashlib
import json
from dataclasses import dataclass

import numpy as np
import pytest

from ensviz._utils.cache import Cache
from ensviz._utils.disk_cache import DiskCache


@dataclass
class Part:
    votes: np.ndarray
    more: object


VALUE = Part(np.arange(6, dtype=np.int8).reshape(2, 3).T, ({1: ["a", None]}, 0.1, float("inf")))


def fetched(file, value=VALUE, version="1"):
    """What a new process gets, and whether it had to compute that."""
    computed, cache = [], DiskCache(Cache(), file, version, [Part])
    found = cache.fetch(("key", lambda: None), lambda: computed.append(1) or value)
    cache.save()
    return found, bool(computed)


def test_a_value_comes_back_as_it_was_under_the_same_version_only(tmp_path):
    file = tmp_path / "new" / "cache"
    assert fetched(file)[1]
    found, computed = fetched(file)
    assert (computed, found.more, found.votes.dtype) == (False, VALUE.more, np.int8)
    assert np.array_equal(found.votes, VALUE.votes)
    assert fetched(file, version="2")[1]


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:-5], lambda old: old.replace(b"0.1", b"0.2")]
)
def test_a_damaged_file_is_replaced(tmp_path, damage):
    fetched(file := tmp_path / "cache")
    file.write_bytes(damage(file.read_bytes()))
    assert [fetched(file)[1] for _ in range(2)] == [True, False]


@pytest.mark.parametrize("stored", [["print", "x"], ["array", "O", [1], "AAAAAAAAAAA="], []])
def test_even_with_the_right_checksum_only_the_listed_kinds_are_built(tmp_path, stored):
    text = json.dumps([["name", stored]]).encode()
    checksum = hashlib.sha256(b"1" + text).hexdigest().encode()
    (tmp_path / "cache").write_bytes(checksum + b"\n" + text)
    assert DiskCache(Cache(), tmp_path / "cache", "1", [Part]).is_empty


def test_another_kind_of_value_or_nowhere_to_write_only_costs_time(tmp_path):
    assert [fetched(tmp_path / "cache", {1, 2}) for _ in range(2)] == [({1, 2}, True)] * 2
    assert fetched(tmp_path / "cache" / "within a file")[1]
