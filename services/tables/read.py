"""A file's bytes to a typed table."""

import io

import pandas as pd

from services.tables.options import ReadOptions
from services.tables.table import Column, Table


def read_table(content: bytes, filename: str, options: ReadOptions) -> Table:
    packed = "gzip" if content[:2] == b"\x1f\x8b" else None
    frame = pd.read_csv(
        io.BytesIO(content),
        compression=packed,
        keep_default_na=False,
        na_values=["", "NA"],
        low_memory=False,
        float_precision="round_trip",
    )
    return table_from_frame(frame)


def table_from_frame(frame: pd.DataFrame) -> Table:
    columns, data = [], {}
    for name, cells in frame.reset_index(drop=True).items():
        missing = int(cells.isna().sum())
        if cells.dtype.kind in "iufb":
            data[str(name)] = cells.astype(float)
            columns.append(Column(name=str(name), type="number", missing=missing))
        else:
            data[str(name)] = coded = cells.astype("str").astype("category")
            columns.append(Column(name=str(name), type="category", missing=missing, levels=tuple(coded.cat.categories)))
    return Table(tuple(columns), pd.DataFrame(data))
