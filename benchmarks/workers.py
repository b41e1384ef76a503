"""A queue of rule-mining jobs on one worker and on two, each at one thread."""

import argparse
from datetime import datetime

from benchmarks import synthetic
from benchmarks.measure import print_table
from benchmarks.serving import SET_UPS, add_set_up, empty_service
from tests.servers import eventually
from tests.service import Service


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_set_up(parser)
    parser.set_defaults(set_up="postgres")
    parser.add_argument("--jobs", type=int, default=8)
    parser.add_argument("--subjects", type=int, default=2000)
    options = parser.parse_args()

    with empty_service(options.set_up) as service:
        service.serve("--no-worker")
        dataset_id = service.upload(synthetic.cohort(options.subjects, 30, categories=5))
        seconds = []
        for workers in (1, 2):
            service.runner(service.start("worker", threads=1))
            _finish(service, dataset_id, workers)  # Each worker loads its compiled code on its first job.
            seconds.append(_finish(service, dataset_id, options.jobs))

    print_table(
        f"{options.jobs} jobs on {options.subjects:,} synthetic subjects, on {SET_UPS[options.set_up]}",
        ["Workers", "Seconds", "Times as fast as one (goal 1.7)"],
        [[workers, taken, seconds[0] / taken] for workers, taken in enumerate(seconds, 1)],
    )


def _finish(service: Service, dataset_id: str, jobs: int) -> float:
    """Seconds from the first submission to the last result, by the database's clock."""
    submitted = [service.submit("rule_mining", dataset_id) for _ in range(jobs)]
    for job_id in submitted:
        eventually(lambda job_id=job_id: service.job(job_id)["finished_at"], pause=0.5)
        service.result(job_id)
    ended = [service.job(job_id) for job_id in submitted]
    last = max(datetime.fromisoformat(job["finished_at"]) for job in ended)
    return (last - datetime.fromisoformat(ended[0]["created_at"])).total_seconds()


if __name__ == "__main__":
    main()
