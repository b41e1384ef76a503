"""The service for a benchmark, on either set-up, with its default settings."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tests.servers import Postgres, Redis
from tests.service import Service

SET_UPS = {"sqlite": "SQLite", "postgres": "Postgres and Redis"}


def add_set_up(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set-up", choices=SET_UPS, default="sqlite")


@contextmanager
def empty_service(set_up: str) -> Iterator[Service]:
    """Nothing of casewise runs yet."""
    with ExitStack() as stack:
        stores = {}
        if set_up == "postgres":
            stores["database_url"] = stack.enter_context(Postgres()).new_database()
            stores["broker_url"] = stack.enter_context(Redis()).new_database()
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        yield stack.enter_context(Service(folder, nice="", jobs_yield="", **stores))
