"""A job that shares a machine with the API gives way to it."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import TypeVar

Value = TypeVar("Value")


def in_idle_time(work: Callable[[], Value]) -> Value:
    """Do `work` on a thread that any other interrupts at once, as do the threads and programs that it starts.

    Only root can take a thread out of that class again, which is why the caller's thread is not put in it.
    """
    with ThreadPoolExecutor(1, initializer=_become_idle) as pool:
        return pool.submit(copy_context().run, work).result()


def _become_idle() -> None:
    if hasattr(os, "SCHED_IDLE"):
        with suppress(OSError):  # Some sandboxes refuse the call.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
