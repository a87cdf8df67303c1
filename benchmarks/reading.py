"""Reading a 50 MB CSV against `pandas.read_csv`, and how soon a file past the limits is refused."""

import gzip
import io
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import median_seconds, report
from ensviz import read_table
from ensviz._utils.errors import InputError

MEGABYTE = 2**20


def numbers(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, columns)).round(5)).add_prefix("x")
    return table.assign(label=rng.choice(["red", "green", "blue"], rows))


def mixed(rows: int) -> pd.DataFrame:
    """As a survey is: an identifier, measurements with gaps, counts and categories."""
    rng = np.random.default_rng(0)
    table = numbers(rows, 24)
    table.iloc[:, :24] = table.iloc[:, :24].mask(rng.random((rows, 24)) < 0.05)
    for number in range(10):
        table[f"count{number}"] = rng.integers(1000, size=rows)
        table[f"town{number}"] = rng.choice(["Leeds", "Köln", "Paris, Texas", "Oslo"], rows)
    return table.rename_axis("id").reset_index()


def save(table: pd.DataFrame, path: Path, **dialect: str) -> None:
    """Repeat the rows to fill 50 MB, which is much quicker than formatting that many numbers."""
    head, _, body = table.to_csv(index=False, na_rep="NA", **dialect).encode().partition(b"\n")
    path.write_bytes(head + b"\n" + body * round(50 * MEGABYTE / len(body)))


def repeated_labels() -> bytes:
    """Two labels of 900,000 characters, each stored once for 9,500 rows."""
    labels = pa.DictionaryArray.from_arrays([0, 1] * 9_500, ["a" * 900_000, "b" * 900_000])
    file = io.BytesIO()
    pq.write_table(pa.table({"x": np.zeros(19_000), "class": labels}), file, compression="zstd")
    return file.getvalue()


def understated_footer() -> bytes:
    """One cell of 400 MB, in a file whose footer says that it unpacks to 100 bytes."""
    file, table = io.BytesIO(), pa.table({"class": ["a" * 400_000_000]})
    pq.write_table(table, file, compression="brotli", compression_level=5, write_statistics=False)
    size = pq.ParquetFile(file).metadata.row_group(0).total_byte_size
    true, false = (  # as the footer writes a number, in five bytes
        bytes((2 * number >> 7 * at) & 127 | 128 * (at < 4) for at in range(5))
        for number in (size, 100)
    )
    return file.getvalue().replace(true, false)


def large_sheet(rows: int, columns: int) -> bytes:
    """A workbook with the same number in every cell."""
    small, large = io.BytesIO(), io.BytesIO()
    pd.DataFrame({"x": [1]}).to_excel(small)
    row = b"<row>" + b"<c><v>1.5</v></c>" * columns + b"</row>"
    with ZipFile(small) as old, ZipFile(large, "w", ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            head, cells, _ = old.read(name).partition(b"<sheetData>")
            new.writestr(name, head + cells + (cells and row * rows + b"</sheetData></worksheet>"))
    return large.getvalue()


def refuse(data: bytes) -> None:
    with suppress(InputError):
        read_table(io.BytesIO(data))
        raise SystemExit("A file past the limits was read.")


def main() -> None:
    cases = {
        "50 numeric columns": (numbers(20_000, 50), {}),
        "mixed columns with gaps": (mixed(20_000), {}),
        "1,999 numeric columns": (numbers(500, 1_999), {}),
        "semicolons and decimal commas": (numbers(20_000, 50), {"sep": ";", "decimal": ","}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (table, dialect) in cases.items():
            save(table, path, **dialect)
            theirs = median_seconds(partial(pd.read_csv, path, **dialect), 9)
            ours = median_seconds(partial(read_table, path), 9)
            report(f"50 MB, {name}", ours, "s")
            report("  against pandas.read_csv", ours / theirs, "times", at_most=1.5)
    past_limits = {
        "2 GB in a small gzip file": gzip.compress(b"1,a\n" * MEGABYTE) * 512,
        "10 million rows": b"x,class\n" + b"1,a\n2,b\n" * 5_000_000,
        "100,000 columns": (b"1," * 100_000 + b"a\n") * 100,
        "17 GB of labels in a Parquet file of 1 kB": repeated_labels(),
        "400 MB in a Parquet file that declares 100 bytes": understated_footer(),
        "a workbook of a million rows by 28": large_sheet(1_000_000, 28),
        "a workbook of 10,000 rows by 2,900": large_sheet(10_000, 2_900),
        "380 million cells of sparse ARFF": b"@relation r\n"
        + b"@attribute a real\n" * 2_000
        + b"@data\n"
        + b"{}\n" * 190_000,
    }
    for name, data in past_limits.items():
        report(f"Refusing {name}", median_seconds(partial(refuse, data), 3), "s")


if __name__ == "__main__":
    main()
