"""Commands as real processes: how they stop, the service that they start, and the demo."""

import json
import os
import pty
import re
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing, suppress

import httpx2
import psutil
import pytest

from tests.cohorts import cohort
from tests.servers import eventually
from tests.service import CASEWISE, expect, is_alive

ENDLESS = {"model": {"kind": "gradient_boosting", "trees": 2000}, "cross_validation": {"repeats": 100}}


def start_endless_job(machine, *options):
    cohort().to_csv(machine.folder / "cohort.csv", index=False)
    arguments = [CASEWISE, "analyze", "cohort.csv", "--outcome", "outcome", "--spec", json.dumps(ENDLESS), *options]
    command = machine.launch(arguments, env=machine.environment(), cwd=machine.folder)
    await_words(machine, command, "cross-validation")
    return command


def await_words(machine, command, words):
    def said():
        ended, text = command.poll() is not None, machine.log_file.read_text()
        assert words in text or not ended, text
        return words in text and text

    return eventually(said, words)


def stored(machine, query):
    with closing(sqlite3.connect(machine.config.local_file("casewise.db"))) as db:
        return db.execute(query).fetchall()


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)], ids=["ctrl-c", "kill-9"])
def test_a_stopped_command_leaves_no_process_job_or_subject(machine, how, status):
    command = start_endless_job(machine)
    family = psutil.Process(command.pid).children(recursive=True)

    os.killpg(command.pid, how)

    assert command.wait() == status
    if how == signal.SIGKILL:
        eventually(lambda: not any(map(is_alive, family)), "the service to end")
    assert len(family) == 3
    assert not any(map(is_alive, family))
    assert stored(machine, "SELECT status FROM jobs") == [("cancelled",)]
    assert not stored(machine, "SELECT id FROM datasets")
    assert "Traceback" not in machine.log_file.read_text()


def test_a_terminated_client_cancels_its_job_on_another_service(machine, sqlite_service):
    machine.settings["api_key"] = sqlite_service.key
    command = start_endless_job(machine, "--url", sqlite_service.url)

    command.terminate()

    assert command.wait() == 130
    (job,) = sqlite_service.get("/v1/jobs", limit=1)["items"]
    assert job["status"] == "cancelled"
    expect(404, sqlite_service.http.get(f"/v1/datasets/{job['dataset_id']}"))


def test_a_service_that_cannot_start_says_why(casewise, monkeypatch):
    monkeypatch.setenv("CASEWISE_MAX_ATTEMPTS", "many")

    assert "\nError: CASEWISE_MAX_ATTEMPTS: " in casewise("report", "--model", "latest", status=1).err


def test_the_demo_finds_the_medication_group_and_leaves_the_service_to_try(machine):
    screen, terminal = pty.openpty()
    shown = bytearray()

    def watch():
        with suppress(OSError):  # That is how Linux says that the terminal has closed.
            while more := os.read(screen, 4096):
                shown.extend(more)

    environment = machine.environment() | {"TERM": "xterm"}
    with machine.log_file.open("w") as log:
        streams = {"stdout": log, "stderr": terminal}
        demo = subprocess.Popen(
            [CASEWISE, "demo"], env=environment, cwd=machine.folder, start_new_session=True, **streams
        )
    machine.started.append(demo)
    os.close(terminal)
    threading.Thread(target=watch, daemon=True).start()

    text = await_words(machine, demo, "Key, for")

    docs, key, rule_set_id = (re.search(pattern, text)[0] for pattern in (r"http://\S+", r"cw_\S+", r"rs_\w+"))
    with machine.client(key, httpx2.URL(docs).port) as http:
        expect(200, http.get("/docs"))
        rules = expect(200, http.get(f"/v1/rule-sets/{rule_set_id}")).json()["rules"]
    strongest = next(rule for rule in rules if rule["category"] == "difficult")
    assert (strongest["kind"], "heart_failure_drug = yes" in strongest["text"]) == ("blind_spot", True)
    for words in ("is synthetic", strongest["text"], "A blind spot", "Calibrated risk", "Category: difficult"):
        assert words in text
    assert re.search(r"━.*\d+%.*mining rules", shown.decode(errors="replace"))
    assert rule_set_id in (machine.folder / "casewise-demo.html").read_text()
    assert machine.key not in text

    family = psutil.Process(demo.pid).children(recursive=True)
    os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait() == 0
    assert not any(map(is_alive, family))
    os.close(screen)
