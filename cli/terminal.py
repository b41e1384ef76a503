"""Printing in which users' text stays text: a column's name is never read as markup or as a control sequence."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

Advance = Callable[[str, float | None], None]
"""Takes the stage, and the share that is done if that is known."""

# Control characters, line separators, the marks that reorder a line, and halves of characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDTH_IN_A_FILE = 110


def plain(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


@cache
def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):  # A rule's ≤ is in few encodings but Unicode's.
        stream.reconfigure(errors="backslashreplace")
    width = None if stream.isatty() else _WIDTH_IN_A_FILE
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def say(text: str = "", *, indent: int = 0, style: str = "") -> None:
    """A paragraph, wrapped to the terminal."""
    from rich.text import Text

    console = _console()
    for line in Text(plain(text), style).wrap(console, max(console.width - indent, 20)):
        line.rstrip()
        console.print(" " * indent, line, sep="", soft_wrap=True)


def say_whole(text: str) -> None:
    """A line with a path or a command, which must survive being copied."""
    _console().print(plain(text), soft_wrap=True)


def warn(text: str) -> None:
    _console(stderr=True).print(plain(text), soft_wrap=True)


def heading(text: str) -> None:
    say()
    say(text, style="bold")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column names the row, and the others hold figures."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for place, title in enumerate(header):
        grid.add_column(Text(plain(title)), justify="right" if place else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(plain(cell)) for cell in row))
    _console().print(grid)


@contextmanager
def progress() -> Iterator[Advance]:
    """A bar on standard error or, where that is no terminal, a line for each stage."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console, stages = _console(stderr=True), set()
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=5)
    task = bar.add_task("", total=None)

    def advance(stage: str, done: float | None) -> None:
        bar.update(task, description=plain(stage), total=None if done is None else 1, completed=done)
        if not console.is_interactive and stage not in stages:
            stages.add(stage)
            warn(f"{stage} ({done:.0%})" if done else stage)

    if console.is_interactive:
        with bar:
            yield advance
    else:
        yield advance
