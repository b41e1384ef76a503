"""Rows of a text file or sheet that are not subjects: empty ones, totals and footnotes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from services.core.shapes import Ints, Mask
from services.tables.distinct import as_mask
from services.tables.formats.header import is_figure
from services.tables.spelling import SPACES

_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|sd|min|max|count)\s*:?", re.IGNORECASE)
_REMARK = re.compile(r"[*†#]\s*\w|\(\d+ rows?\b|(source|notes?)\s*:|```", re.IGNORECASE)
_LONGEST_FOOTER = 20


def empty_rows(columns: list[pa.ChunkedArray]) -> Mask:
    empty = np.ones(len(columns[0]), np.bool_)
    for cells in columns:
        if not empty.any():
            break
        if cells.null_count < len(cells):
            left = cells if empty.all() else cells.filter(empty)
            empty[empty] = ~as_mask(pc.not_equal(pc.utf8_trim(left, SPACES), ""))
    return empty


def is_footnote(text: str, after_gap: bool) -> bool:
    """For a row's only cell."""
    return bool(_REMARK.match(text)) or (after_gap and " " in text and not is_figure(text))


def footer_length(columns: list[pa.ChunkedArray], rows: Ints) -> int:
    """How many of the last rows are totals or footnotes."""
    if len(columns) < 2:
        return 0
    longest = min(_LONGEST_FOOTER, len(rows) - 1)
    gaps = np.flatnonzero(np.diff(rows[-longest - 1 :]) > 1)
    after_gap = longest - gaps[0] if len(gaps) else 0
    for length in range(longest):
        row = [(cells[-length - 1].as_py() or "").strip(SPACES) for cells in columns]
        filled = [place for place, cell in enumerate(row) if cell]
        remark = len(filled) == 1 and is_footnote(row[filled[0]], length < after_gap)
        if not remark and not _is_summary(row, filled, columns[filled[0]][: -length - 1]):
            return length
    return longest


def _is_summary(row: list[str], filled: list[int], above: pa.ChunkedArray) -> bool:
    """A word such as "Total" and then figures, in a column of which that word could not be a level."""
    word = row[filled[0]]
    if not _SUMMARY.fullmatch(word) or not all(is_figure(row[place]) for place in filled[1:]):
        return False
    others = [cell for cell in above[-200:].to_pylist() if cell]
    if word in others:
        return False
    return "total" in word.lower() or 2 * sum(map(is_figure, others)) > len(others)
