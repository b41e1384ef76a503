"""CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd

# A spreadsheet runs a cell that starts with one of these, unless it is a plain number.
_FORMULA = re.compile(r"^(?![+-]\d+(?:\.\d+)?(?:[eE][+-]?\d+)?\Z)(?=[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
# Where the list separator is a semicolon, a spreadsheet starts a new cell in the middle of ours.
_INNER_FORMULA = re.compile(r"([;\t\r\n][ \"]*)(?=[=+\-@])")


def to_safe_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with a byte-order mark, which Excel needs. Text that it would run gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    for position, kind in enumerate(frame.dtypes):
        if kind.kind not in "iufbmM":
            safe.isetitem(position, _inert_cells(frame.iloc[:, position]))
    header = [_inert(str(name)) for name in frame.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\r\n").encode("utf-8-sig", "replace")


def _inert_cells(cells: pd.Series) -> pd.Categorical:
    codes, texts = pd.factorize(cells.astype("str"))
    return pd.Categorical([_inert(text) for text in texts]).take(codes, allow_fill=True)


def _inert(text: str) -> str:
    return _FORMULA.sub("'", _INNER_FORMULA.sub(r"\1'", text), count=1)
