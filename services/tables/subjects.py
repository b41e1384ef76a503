"""Subjects to be scored, as values in a study's coding."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from services.core.errors import InvalidInputError
from services.core.shapes import Floats
from services.tables.options import ReadOptions
from services.tables.read import read_table
from services.tables.table import UNSEEN, Column, Table


class SubjectReader:
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = tuple(columns)
        self._codes = [{level: code for code, level in enumerate(column.levels)} for column in columns]

    def read(self, subjects: Sequence[Mapping[str, Any]]) -> Floats:
        values = np.empty((len(subjects), len(self.columns)))
        for index, subject in enumerate(subjects):
            for place, column in enumerate(self.columns):
                try:
                    cell = subject[column.name]
                    values[index, place] = (
                        np.nan
                        if pd.isna(cell)
                        else float(cell)
                        if column.type == "number"
                        else self._codes[place].get(cell, UNSEEN)
                    )
                except (KeyError, ValueError, TypeError):
                    raise InvalidInputError(f'Subject {index} has no usable "{column.name}".') from None
        return values

    def read_table(self, table: Table) -> Floats:
        return self.read(table.frame.to_dict("records"))


def read_subject_file(
    content: bytes, filename: str, options: ReadOptions, columns: Sequence[Column]
) -> tuple[Table, Floats]:
    table = read_table(content, filename, options)
    return table, SubjectReader(columns).read_table(table)
