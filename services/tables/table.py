"""A typed table, and the one numeric form in which methods see its values."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from services.core.shapes import Record

ColumnType = Literal["number", "category", "date", "text"]

UNSEEN = -1.0
"""The code of a category's level that the study never saw."""


class Column(Record):
    """Methods see a number as itself, a category as the index of its level, and a missing value as NaN."""

    name: str
    type: ColumnType
    missing: int = 0
    """How many rows have no value."""
    label: str | None = None
    """The file's description of the column."""
    levels: tuple[str, ...] = ()
    """A category's values."""
    aliases: dict[str, str] = {}
    """Other spellings of levels, such as the codes behind value labels."""

    @property
    def title(self) -> str:
        """What a reader is shown."""
        return self.label or self.name


@dataclass(frozen=True)
class Table:
    """In `frame` a number is float64, a category is a pandas Categorical of its levels, and text is str."""

    columns: tuple[Column, ...]
    frame: pd.DataFrame
