"""The form in which a table is stored: Parquet, with its columns' descriptions inside."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from services.tables.table import Column, Table

_KEY = b"casewise.columns"
_COLUMNS = TypeAdapter(tuple[Column, ...])


def to_parquet(table: Table) -> bytes:
    stored = pa.Table.from_pandas(table.frame, preserve_index=False)
    sink = pa.BufferOutputStream()
    pq.write_table(stored.replace_schema_metadata({_KEY: _COLUMNS.dump_json(table.columns)}), sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def from_parquet(content: bytes) -> Table:
    stored = pq.ParquetFile(pa.BufferReader(content)).read()
    columns = _COLUMNS.validate_json(stored.schema.metadata[_KEY])
    frame = stored.to_pandas()
    for column in columns:
        if column.type == "category":
            frame[column.name] = pd.Categorical(frame[column.name].astype("str"), column.levels)
    return Table(columns, frame)
