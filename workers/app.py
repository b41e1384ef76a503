"""The Celery worker and its one task."""

import os
import signal
import threading
from pathlib import Path

from celery import signals

from services.core.config import Config
from services.core.lifetime import when_parent_ends
from services.core.logs import capture_logs, describe, log
from services.queue import TASK, JobQueue, celery_app
from services.storage.database import Database
from workers.runner_process import remove_abandoned_scratch
from workers.supervisor import Supervisor
from workers.sweeper import keep_sweeping


def run_worker(config: Config, alive_file: Path | None = None) -> None:
    """Run jobs, one at a time, until SIGTERM or SIGINT. A job that is running then goes back to the queue."""
    capture_logs()
    remove_abandoned_scratch()
    db, queue, stopping = Database(config), JobQueue(config), threading.Event()
    supervisor = Supervisor(config, db, queue, stopping)

    app = celery_app(config)
    app.conf.update(
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )

    @app.task(name=TASK)
    def run_job(job_id: str) -> None:
        try:
            supervisor.attend(job_id)
        except Exception as error:  # Celery would log its message. The lease runs out, and the job is tried again.
            log("attempt_crashed", "error", job_id=job_id, error=describe(error))

    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(lambda **_: log("worker_ready", pid=os.getpid()), weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    threading.Thread(target=keep_sweeping, args=(db, queue, config, stopping, alive_file), daemon=True).start()
    try:
        # The solo pool takes no message while it is busy, so a waiting job is left for whichever worker is free.
        app.Worker(
            pool_cls="solo",
            concurrency=1,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()
    finally:
        supervisor.close()


if __name__ == "__main__":
    when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    run_worker(Config())
