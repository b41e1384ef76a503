"""How large a table may be."""

from services.core.errors import LimitExceededError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
MAX_UNPACKED_BYTES = 1024**3


def check_shape(rows: int, columns: int) -> None:
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise LimitExceededError(f"The table has more than {limit:,} {what}, which is the limit.")


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise LimitExceededError(f"The file unpacks to more than {MAX_UNPACKED_BYTES:,} bytes, which is the limit.")
