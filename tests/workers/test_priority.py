import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.cohorts import cohort
from tests.servers import eventually
from tests.service import Service, expect, is_alive
from workers.priority import in_idle_time

pytestmark = pytest.mark.skipif(not hasattr(os, "SCHED_IDLE"), reason="only Linux has an idle class")


def test_the_threads_and_programs_of_idle_work_are_idle_and_its_caller_is_not():
    def classes():
        with ThreadPoolExecutor() as pool:
            program = subprocess.check_output([sys.executable, "-c", "import os; print(os.sched_getscheduler(0))"])
            return {os.sched_getscheduler(0), pool.submit(os.sched_getscheduler, 0).result(), int(program)}

    before = os.sched_getscheduler(0)

    assert in_idle_time(classes) == {os.SCHED_IDLE}
    assert os.sched_getscheduler(0) == before


def test_a_job_beside_the_api_gives_way_by_default_and_can_be_cancelled(tmp_path):
    def has_an_idle_thread():
        with suppress(ProcessLookupError):
            return any(os.sched_getscheduler(thread.id) == os.SCHED_IDLE for thread in runner.threads())

    with Service(tmp_path, jobs_yield="") as service:
        process = service.serve()
        runner = service.runner(process)
        long = {"model": {"kind": "gradient_boosting", "trees": 2000}, "cross_validation": {"repeats": 100}}
        job_id = service.submit("cross_validation", service.upload(cohort(200)), **long)

        eventually(has_an_idle_thread, "an idle thread")
        assert os.sched_getscheduler(runner.pid) == os.sched_getscheduler(process.pid) == os.sched_getscheduler(0)

        expect(202, service.http.post(f"/v1/jobs/{job_id}/cancel"))
        assert service.wait(job_id)["status"] == "cancelled"
        eventually(lambda: not is_alive(runner), "the runner to end")
