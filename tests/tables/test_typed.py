"""Parquet, workbooks and frames keep their types, and cannot unfold past the limits."""

import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ensviz import InputError
from ensviz.tables import Limits, parse_table, read_cells, table_from_frame
from tests.tables.files import CLEAN, assert_clean, file_of, read, workbook

FRAME = pd.DataFrame(
    {
        "count": [3, 1, 4, 1],
        "zip": ["02139", "2139", "02139", "10001"],
        "grade": pd.Categorical(["1", "2", "1", "2"]),
        "ok": [True, False, True, True],
        "day": pd.to_datetime(["1970-01-02", None, "1970-01-03", "1970-01-04"], utc=True),
        "lapse": pd.to_timedelta([12, 24, 36, None], "h"),
        "kind": [2, 10, 2, 10],
    }
)


def parquet(table, **how):
    file = io.BytesIO()
    pq.write_table(pa.table(table), file, **how)
    return file.getvalue()


@pytest.mark.parametrize(
    "route",
    [
        lambda: table_from_frame(FRAME, target="kind"),
        lambda: table_from_frame(pa.table(FRAME), target="kind"),
        lambda: table_from_frame(pl.from_pandas(FRAME), target="kind"),
        lambda: read(FRAME.to_parquet(), "kind"),
    ],
    ids=["pandas", "pyarrow", "polars", "parquet"],
)
def test_types_are_kept(route):
    dataset = route()
    expected = FRAME.drop(columns="kind").assign(
        count=[3.0, 1, 4, 1],
        zip=FRAME["zip"].astype("category"),
        ok=pd.Categorical(["true", "false", "true", "true"]),
        day=[1, np.nan, 2, 3],
        lapse=[0.5, 1, 1.5, np.nan],
    )
    pd.testing.assert_frame_equal(dataset.X, expected)
    assert dataset.y.tolist() == [2, 10, 2, 10]


def test_an_untidy_frame():
    frame = pd.DataFrame([[1, "a", 5, "x"], ["b", None, 6, "y"]], columns=[0, "a", "a", "class"])
    X = table_from_frame(frame).X
    assert (list(X), X["0"].tolist()) == (["0", "a", "a (2)"], ["1", "b"])
    with pytest.raises(InputError, match="A list is not a pandas"):
        table_from_frame([[1, 2]])


def test_cells_to_predict_keep_their_types():
    cells = read_cells(file_of(FRAME.to_parquet()), ["lapse", "day", "ok"])
    pd.testing.assert_frame_equal(cells, FRAME[["lapse", "day", "ok"]])
    cells = read_cells(file_of(workbook(A=[["a", "b"], [1.234, " x"], [2, None]])), ["a", "b"])
    assert cells.to_numpy().tolist() == [[1.234, " x"], [2, ""]]


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_delta_encodings(encoding):
    encodings = {"town": encoding, "count": "DELTA_BINARY_PACKED", "length": "BYTE_STREAM_SPLIT"}
    table = pd.read_csv(file_of(CLEAN))
    assert_clean(read(parquet(table, use_dictionary=False, column_encoding=encodings)))


LABELS = pa.DictionaryArray.from_arrays([0, 1] * 50, ["a" * 30_000, "b" * 30_000])
UNFOLDING = {
    "dictionary": lambda: parquet({"class": LABELS}),
    "plain text in a dictionary": lambda: parquet({"class": LABELS.dictionary_decode()}),
    "shared prefixes": lambda: parquet(
        {"class": ["a" * 30_000] * 100}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "shared strings": lambda: workbook(A=[[1, "a" * 30_000]] * 100),
    "sparse rows": lambda: (
        f"@relation r\n@attribute a {{{'a' * 30_000}}}\n@data\n" + "{}\n" * 100
    ).encode(),
}


@pytest.mark.parametrize("name", UNFOLDING)
def test_a_small_file_that_unfolds_past_the_limit(name):
    with pytest.raises(InputError, match="2 MB of text"):
        parse_table(UNFOLDING[name](), "small", limits=Limits(megabytes=1))


def varint(number, size):
    """A number as Parquet's footer writes it, padded to `size` bytes."""
    return bytes((2 * number >> 7 * at) & 127 | 128 * (at < size - 1) for at in range(size))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_a_parquet_file_whose_footer_understates_its_size_is_stopped_by_the_cap():
    data = parquet({"class": ["a" * 10**8]}, compression="zstd", write_statistics=False)
    size = pq.ParquetFile(file_of(data)).metadata.row_group(0).total_byte_size
    lying = data.replace(varint(size, 4), varint(100, 4))
    assert pq.ParquetFile(file_of(lying)).metadata.row_group(0).total_byte_size == 100
    with pytest.raises(InputError, match="far more than it declares"):
        parse_table(lying, "small", limits=Limits(megabytes=5))


def test_a_parquet_file_of_several_row_groups():
    table = pd.read_csv(file_of(CLEAN)).astype({"town": "category"})
    assert_clean(read(table.to_parquet(row_group_size=4)))


def test_a_libsvm_index_far_past_the_limit():
    with pytest.raises(InputError, match="2,000 columns"):
        read("1 1:1 999999999:1\n2 1:1\n")


def test_labels_and_names_have_a_greatest_length():
    long = "x" * 1001
    for text in (f"a,class\n1,{long}\n2,y\n", f"a,class\n{long},x\nb,y\n", f"{long},class\n1,x\n"):
        with pytest.raises(InputError, match="1,000 characters"):
            read(text)
    assert len(read(f"a,class\n1,{long[1:]}\n2,y\n").classes) == 2
