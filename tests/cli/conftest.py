import sys
from types import SimpleNamespace

import pytest

from cli.main import main
from tests.service import Service


@pytest.fixture
def casewise(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder. `said` is all that it printed, unwrapped."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["casewise", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        (out, err), code = capsys.readouterr(), ending.value.code
        err += code if isinstance(code, str) else ""
        assert (1 if isinstance(code, str) else code or 0) == status, out + err
        return SimpleNamespace(out=out, err=err, said=" ".join((out + err).split()))

    return run


@pytest.fixture
def remote(casewise, sqlite_service, monkeypatch):
    """The same, as a client of the shared service."""
    monkeypatch.setenv("CASEWISE_API_KEY", sqlite_service.key)
    return lambda *arguments, **expected: casewise(*arguments, "--url", sqlite_service.url, **expected)


@pytest.fixture
def machine(tmp_path):
    """An empty data directory, on which nothing runs yet."""
    with Service(tmp_path) as service:
        yield service
