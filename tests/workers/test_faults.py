"""Faults in real processes. The API and the worker run apart, on servers that these tests may stop."""

import time
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from types import SimpleNamespace

import psutil
import psycopg
import pytest

from services.storage.database import Database
from services.storage.tables import JobRow
from tests.cohorts import as_subjects, cohort, doses
from tests.conftest import SET_UPS, skipped_if_missing
from tests.servers import Postgres, Redis, eventually
from tests.service import Service, expect, is_alive

SLOW = {"model": "gradient_boosting", "cross_validation": {"repeats": 6}}
ENDLESS = {"model": {"kind": "gradient_boosting", "trees": 5000}, "cross_validation": {"repeats": 100, "folds": 20}}


class Cluster(Service):
    def __init__(self, folder, servers):
        stores = servers and {
            "database_url": servers.postgres.new_database(),
            "broker_url": servers.redis.new_database(),
        }
        super().__init__(folder, lease_seconds=3, sweep_seconds=0.2, max_attempts=2, **stores or {})
        self.servers, self.api, self.worker = servers, None, None

    def ensure_running(self):
        if self.api not in self.started:
            self.api = self.serve("--no-worker")
        if self.worker not in self.started:
            self.worker = self.start("worker")

    def frozen_job(self):
        """A job, and its runner stopped in the middle of it, which to the worker is a long call that holds the GIL."""
        runner = self.runner(self.worker)
        runner.suspend()
        job_id = self.submit("cross_validation", self.dataset_id, **SLOW)

        def has_begun():
            runner.resume()
            time.sleep(0.04)
            runner.suspend()
            job = self.job(job_id)
            assert not job["finished_at"], "the job is too short to be interrupted"
            return job["stage"] == "cross-validation"

        eventually(has_begun, "the job to begin")
        return job_id, runner

    def assert_one_result(self, job_id, attempts=None):
        found, listed = self.result(job_id), self.get("/v1/cross-validations", limit=500)["items"]
        assert [item["id"] for item in listed if item["provenance"]["job_id"] == job_id] == list(found.values())
        assert attempts in (None, self.job(job_id)["attempt"])

    def assert_scores(self):
        assert len(self.score(self.rule_set_id, as_subjects(cohort(2)))["results"]) == 2


@pytest.fixture(scope="module", params=SET_UPS)
def shared_cluster(request, tmp_path_factory):
    with skipped_if_missing(), ExitStack() as stack:
        servers = None
        if request.param == "postgres":
            servers = SimpleNamespace(postgres=stack.enter_context(Postgres()), redis=stack.enter_context(Redis()))
        cluster = stack.enter_context(Cluster(tmp_path_factory.mktemp("faults"), servers))
        cluster.ensure_running()
        cluster.assert_scores()
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.ensure_running()
    return shared_cluster


on_servers = pytest.mark.parametrize("shared_cluster", SET_UPS[1:], indirect=True)


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def test_a_long_native_call_keeps_its_lease_and_holds_up_no_scoring(cluster):
    job_id, runner = cluster.frozen_job()

    time.sleep(cluster.config.lease_seconds + 1)
    cluster.assert_scores()
    runner.resume()

    cluster.assert_one_result(job_id, attempts=1)


def test_a_job_survives_the_kill_of_the_api(cluster):
    job_id, runner = cluster.frozen_job()
    queued = cluster.submit("cross_validation", cluster.dataset_id)

    cluster.kill(cluster.api)
    runner.resume()
    cluster.ensure_running()

    cluster.assert_one_result(job_id, attempts=1)
    cluster.assert_one_result(queued, attempts=1)


def test_a_job_survives_the_kill_of_its_runner(cluster):
    job_id, runner = cluster.frozen_job()

    runner.kill()

    cluster.assert_one_result(job_id, attempts=2)


def test_a_job_survives_the_kill_of_its_worker_which_leaves_nothing_behind(cluster):
    job_id, runner = cluster.frozen_job()
    scratch = runner.environ()["TMPDIR"]

    cluster.worker.kill()
    cluster.worker.wait()
    with suppress(psutil.NoSuchProcess):
        runner.resume()
    eventually(lambda: not is_alive(runner), "the orphan to end")
    cluster.kill(cluster.worker)
    cluster.ensure_running()

    cluster.assert_one_result(job_id, attempts=2)
    assert scratch not in map(str, (cluster.folder / "tmp").iterdir())


def test_a_worker_that_stalls_past_its_lease_stores_no_second_result(cluster):
    job_id, runner = cluster.frozen_job()
    stalled = psutil.Process(cluster.worker.pid)
    db = Database(cluster.config)
    with db.write() as session:  # Else it may stall in the middle of a renewal, holding the row's lock.
        session.get(JobRow, job_id, with_for_update=True)
        stalled.suspend()
    db.engine.dispose()

    rival = cluster.start("worker")
    cluster.wait(job_id, until=lambda job: job["attempt"] == 2)
    runner.resume()
    stalled.resume()

    def endings():
        return {line["attempt"]: line["status"] for line in cluster.logs("job_ended") if line["job_id"] == job_id}

    eventually(lambda: len(endings()) == 2, "both attempts to end")
    assert endings() == {1: "taken_over", 2: "succeeded"}
    cluster.assert_one_result(job_id, attempts=2)
    cluster.kill(cluster.worker)
    cluster.worker = rival


@contextmanager
def no_file_can_be_written(processes):
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("only Linux can limit another process's writes")
    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
    yield
    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


@contextmanager
def no_table_can_grow(url):
    """Postgres gives the error that it gives when it cannot extend a table's file."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
        for table in ("datasets", "jobs", "cross_validations"):
            connection.execute(f"CREATE TRIGGER no_room BEFORE INSERT ON {table} EXECUTE FUNCTION no_room()")
        yield
        connection.execute("DROP FUNCTION no_room CASCADE")


def test_a_full_disk_refuses_new_work_and_loses_no_job(cluster):
    job_id, runner = cluster.frozen_job()
    small, large = ({"file": ("a.csv", cohort(rows).to_csv().encode())} for rows in (50, 60_000))
    # To SQLite, a write past the process's limit is an I/O error and not a full disk.
    refusal = 507 if cluster.servers else 503

    with (
        no_file_can_be_written([psutil.Process(cluster.api.pid), psutil.Process(cluster.worker.pid), runner]),
        no_table_can_grow(cluster.settings["database_url"]) if cluster.servers else nullcontext(),
    ):
        runner.resume()
        expect(507, cluster.http.post("/v1/datasets", files=large))
        expect(refusal, cluster.http.post("/v1/datasets", files=small))
        expect(refusal, cluster.send("cross_validation", cluster.dataset_id))
        time.sleep(cluster.config.lease_seconds + 1)
        cluster.assert_scores()
        assert cluster.job(job_id)["status"] == "running"

    cluster.assert_one_result(job_id, attempts=1)
    expect(201, cluster.http.post("/v1/datasets", files=small))


@on_servers
def test_a_job_survives_a_restart_of_postgres(cluster):
    job_id, runner = cluster.frozen_job()
    seen = len(cluster.logs())

    def is_waiting_to_save():
        return sum(line["event"] == "database_unavailable" and "job_id" in line for line in cluster.logs()[seen:]) >= 2

    with stopped(cluster.servers.postgres):
        runner.resume()
        eventually(is_waiting_to_save, "the worker and the runner to miss the database")
        expect(200, cluster.http.get("/healthz"))
        expect(503, cluster.http.get("/readyz"))
        expect(503, cluster.send("cross_validation", cluster.dataset_id))
        assert "casewise_database_up 0" in cluster.http.get("/metrics").text

    cluster.assert_one_result(job_id, attempts=1)
    cluster.assert_scores()


@on_servers
def test_jobs_survive_redis_forgetting_them_or_being_down_at_submission(cluster):
    running, runner = cluster.frozen_job()
    forgotten = cluster.submit("cross_validation", cluster.dataset_id)

    with stopped(cluster.servers.redis):
        never_sent = cluster.submit("cross_validation", cluster.dataset_id)
        cluster.assert_scores()
        assert cluster.get("/readyz")["broker"] == "down"
    runner.resume()

    for job_id in (running, forgotten, never_sent):
        cluster.assert_one_result(job_id, attempts=1)


@on_servers
def test_a_job_is_accepted_while_redis_hangs(cluster):
    redis = psutil.Process(cluster.servers.redis.process.pid)

    redis.suspend()
    try:
        job_id = cluster.submit("cross_validation", cluster.dataset_id)
    finally:
        redis.resume()

    cluster.assert_one_result(job_id, attempts=1)


def cancel(cluster, job_id):
    began = time.monotonic()
    expect(202, cluster.http.post(f"/v1/jobs/{job_id}/cancel"))
    job = cluster.wait(job_id)
    assert time.monotonic() - began < 5
    assert (job["status"], job["result"]) == ("cancelled", None)


def test_a_cancel_stops_a_job_that_waits_or_is_inside_a_native_call(cluster):
    job_id, runner = cluster.frozen_job()
    queued = cluster.submit("cross_validation", cluster.dataset_id)

    cancel(cluster, queued)
    cancel(cluster, job_id)

    assert not is_alive(runner)
    assert cluster.job(queued)["attempt"] == 0


@pytest.mark.parametrize("shared_cluster", SET_UPS[:1], indirect=True)
@pytest.mark.parametrize("stage", ["starting", "cross-validation", "search", "autoreg"])
def test_a_cancel_stops_each_stage(cluster, stage):
    if stage == "autoreg":
        job_id = cluster.submit("autoreg", cluster.upload(doses()), method="optimisation", trials=2000)
    elif stage == "search":
        search = {"runs": 20, "generations": 10_000}
        job_id = cluster.submit("rule_mining", cluster.dataset_id, preset="paper", search=search)
    else:
        job_id = cluster.submit("rule_mining", cluster.dataset_id, **ENDLESS)
    passed = {"starting": (), "cross-validation": ("starting", "loading")}.get(
        stage, ("starting", "loading", "cross-validation")
    )
    assert cluster.wait(job_id, until=lambda job: job["stage"] not in (None, *passed))["status"] == "running"
    (runner,) = psutil.Process(cluster.worker.pid).children()

    cancel(cluster, job_id)

    assert not is_alive(runner)


def test_a_worker_that_is_told_to_stop_hands_its_job_back(cluster):
    job_id, runner = cluster.frozen_job()

    cluster.worker.terminate()

    assert cluster.worker.wait() == 0
    assert not is_alive(runner)
    assert cluster.job(job_id)["status"] == "queued"
    cluster.kill(cluster.worker)
    cancel(cluster, job_id)


@pytest.mark.parametrize(
    ("limit", "reason"), [({"job_seconds": 0.5}, "out of time"), ({"job_memory_mb": 20}, "out of memory")]
)
def test_a_job_that_always_runs_out_fails_with_that_reason_at_the_cap(shared_cluster, limit, reason):
    cluster = shared_cluster
    if cluster.worker in cluster.started:
        cluster.kill(cluster.worker)
    limited = cluster.start("worker", **limit)

    job = cluster.wait(cluster.submit("cross_validation", cluster.dataset_id, **ENDLESS))

    cluster.kill(limited)
    assert (job["status"], job["attempt"]) == ("failed", 2)
    assert reason in job["error"]
