"""Real Postgres and Redis servers, each on a free port and in a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg
import redis

PATIENCE = 180


class MissingProgramError(Exception):
    pass


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, what="the condition", pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {PATIENCE} s for {what}"
        time.sleep(pause)
    return value


def program(name):
    # Debian keeps Postgres's server programs off the PATH.
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), os.environ["PATH"]]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise MissingProgramError(f"`{name}` is not installed")


class _Server:
    def start(self):
        self.process = subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=self.folder, user=self.user
        )
        eventually(self._is_up, f"{self.command[0]} to start")

    def stop(self):
        self.process.send_signal(self.abrupt_stop)
        self.process.wait()

    def _is_up(self):
        assert self.process.poll() is None, f"{self.command[0]} exited"
        with suppress(psycopg.OperationalError, redis.RedisError):
            return self.ping()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(_Server):
    abrupt_stop = signal.SIGQUIT

    def __init__(self):
        initdb, self.port, self._names = program("initdb"), free_port(), count()
        self.user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root.
        self.folder = tempfile.mkdtemp(prefix="casewise-postgres-")
        if self.user:
            shutil.chown(self.folder, self.user)
        setup = [initdb, "-D", "data", "-U", "casewise", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, cwd=self.folder, user=self.user)
        self.command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]

    def url(self, database):
        return f"postgresql://casewise@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{next(self._names)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def ping(self):
        with psycopg.connect(self.url("postgres")):
            return True


class Redis(_Server):
    abrupt_stop = signal.SIGKILL
    user = None

    def __init__(self, *options, password=None):
        self.port, self._numbers, self._password = free_port(), count(), password
        self.command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.command += ["--databases", "64", *options]
        self.folder = tempfile.mkdtemp(prefix="casewise-redis-")

    def new_database(self):
        return f"redis://127.0.0.1:{self.port}/{next(self._numbers)}"

    def ping(self):
        with redis.Redis("127.0.0.1", self.port, password=self._password, retry=None) as client:
            return client.ping()
