"""From a table and a spec to a study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from services.core.shapes import Floats, Settings
from services.learners.study import Label, Stratifier, Study, StudyDescription
from services.tables.table import Column, Table


class StudySettings(Settings):
    outcome: str
    """The column to predict."""
    positive: bool | Label | None = None
    """The outcome's label for the event. Needed where it is not plain."""
    group: str | None = None
    """The column that says which rows are one person's. They are never split between folds."""
    include: tuple[str, ...] = ()
    """Columns to keep as predictors though they look like identifiers, dates or free text, or give the outcome away."""
    exclude: tuple[str, ...] = ()
    """Columns that are not predictors."""
    categories: tuple[str, ...] = ()
    """Columns whose numbers are codes."""


def _values(cells: pd.Series) -> Floats:
    return cells.to_numpy(float) if cells.dtype.kind == "f" else np.where(cells.isna(), np.nan, cells.cat.codes)


def prepare_study(
    table: Table, settings: StudySettings, *, binary: bool, supplied: str | None = None, by: Sequence[str] = ()
) -> Study:
    named = {column.name: column for column in table.columns}
    rows = np.flatnonzero(table.frame[settings.outcome].notna())
    frame = table.frame.iloc[rows]
    outcome = _values(frame[settings.outcome])
    taken = {settings.outcome, settings.group, supplied, *settings.exclude}
    predictors = tuple(column for column in table.columns if column.name not in taken)
    levels = named[settings.outcome].levels
    splits = [(name, frame[name].astype("str").astype("category")) for name in by]
    return Study(
        StudyDescription(
            outcome=named[settings.outcome],
            labels=(levels or (0, 1)) if binary else None,
            subjects=len(rows),
            events=int(outcome.sum()) if binary else None,
        ),
        predictors,
        np.column_stack([_values(frame[column.name]) for column in predictors]),
        outcome,
        rows,
        pd.factorize(frame[settings.group])[0] if settings.group else None,
        named[supplied] if supplied else None,
        _values(frame[supplied]) if supplied else None,
        tuple(
            Stratifier(Column(name=name, type="category", levels=tuple(cells.cat.categories)), _values(cells))
            for name, cells in splits
        ),
    )
