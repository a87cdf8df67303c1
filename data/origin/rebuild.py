"""Rebuild data/ from the packages that the sets came from. docs/data.md says how to get them.

python -m data.origin.rebuild FOLDER_OF_UNPACKED_PACKAGES
"""

import gzip
import json
import sys
import tomllib
from pathlib import Path
from typing import Any

import pandas as pd

from data.origin.sources import SOURCES

HERE = Path(__file__).parent


def store(name: str, table: pd.DataFrame) -> dict[str, Any]:
    """Write one set, and return what the catalogue records of its contents."""
    nominal = table.iloc[:, :-1].select_dtypes(exclude="number").columns
    table = table.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    text = table.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    # No time stamp, so that the same data gives the same bytes.
    (HERE.parent / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    return {
        "rows": len(table),
        "features": table.shape[1] - 1,
        "class_names": [str(label) for label in sorted(set(table.get("class", ())))],
        "nominal": list(nominal),
    }


def main(root: Path) -> None:
    credits = tomllib.loads((HERE / "credits.toml").read_text(encoding="utf-8"))
    defaults = {"citation": "", "in_paper": True, "in_figures": False}
    catalogue = {
        name: {**defaults, **credits[name], **store(name, source(root))}
        for name, source in SOURCES.items()
    }
    text = json.dumps(catalogue, indent=1, ensure_ascii=False) + "\n"
    (HERE.parent / "catalogue.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
