"""One API process under load from this one, on loopback: scoring beside an empty request, and while a job runs."""

import argparse
import statistics

import orjson
import pandas as pd
import psutil

from benchmarks import synthetic
from benchmarks.load import drive, request
from benchmarks.measure import print_table
from benchmarks.serving import SET_UPS, add_set_up, empty_service
from tests.cohorts import as_subjects
from tests.service import Service

CONNECTIONS = 8
BATCH = 1000
ROUNDS = 3
HEALTH, SCORE, SCORE_IN_JOB = "GET /healthz", "Score one subject", "Score one subject while a job runs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_set_up(parser)
    parser.add_argument("--seconds", type=float, default=2, help="of each call, in each round")
    parser.add_argument("--predictors", type=int, default=50)
    options = parser.parse_args()
    shape = {"predictors": options.predictors, "categories": options.predictors // 5, "missing": 0.02}
    cohort, doses = synthetic.cohort(3000 + BATCH, **shape), synthetic.regression(1000 + BATCH, **shape)

    with empty_service(options.set_up) as service:
        api = psutil.Process(service.serve().pid)
        dataset_id = service.upload(cohort.iloc[BATCH:])
        score = f"/v1/rule-sets/{service.run('rule_mining', dataset_id)['rule_set_id']}/score"
        predict = f"/v1/models/{service.run('autoreg', service.upload(doses.iloc[BATCH:]))['model_id']}/predict"
        calls = {
            HEALTH: [request("/healthz", service.key)],
            SCORE: _requests(service, score, cohort, 1),
            "Predict one subject": _requests(service, predict, doses, 1),
            f"Score {BATCH:,} subjects": _requests(service, score, cohort, BATCH),
            f"Predict {BATCH:,} subjects": _requests(service, predict, doses, BATCH),
        }

        def run(requests: list[bytes]) -> tuple[float, ...]:
            drive(service.port, requests, 1, 0.1)
            before = sum(api.cpu_times()[:2])
            load = drive(service.port, requests, CONNECTIONS, options.seconds)
            cpu_ms = (sum(api.cpu_times()[:2]) - before) / load.requests * 1e3
            return load.per_second, load.median_ms, load.p99_ms, cpu_ms, load.errors

        rounds = [{name: run(requests) for name, requests in calls.items()} for _ in range(ROUNDS)]
        endless = {"model": {"kind": "gradient_boosting", "trees": 2000}, "cross_validation": {"repeats": 100}}
        job_id = service.submit("cross_validation", dataset_id, **endless)
        service.wait(job_id, until=lambda job: job["stage"] == "cross-validation")
        for figures in rounds:
            figures[SCORE_IN_JOB] = run(calls[SCORE])
        assert service.job(job_id)["status"] == "running"
        memory = api.memory_info().rss / 2**20

    rows = {name: _summary([figures[name] for figures in rounds]) for name in rounds[0]}
    print_table(
        f"Scoring on {SET_UPS[options.set_up]}: {options.predictors} synthetic predictors, {CONNECTIONS} connections",
        ["Call", "Requests a second", "Median (ms)", "99th percentile (ms)", "API's CPU (ms each)", "Errors"],
        [[name, *row] for name, row in rows.items()],
    )
    print(
        f"Scoring answers {rows[SCORE][0] / rows[HEALTH][0]:.2f} times as many requests as /healthz (goal 0.5). A job "
        f"multiplies its 99th percentile by {rows[SCORE_IN_JOB][2] / rows[SCORE][2]:.1f} (goal 3 at most). "
        f"The API holds {memory:.0f} MB."
    )


def _requests(service: Service, path: str, frame: pd.DataFrame, size: int) -> list[bytes]:
    subjects = as_subjects(frame.iloc[:BATCH])
    bodies = (orjson.dumps({"subjects": subjects[start : start + size]}) for start in range(0, BATCH, size))
    return [request(path, service.key, body) for body in bodies]


def _summary(rounds: list[tuple[float, ...]]) -> list[float]:
    """Each figure's median over the rounds, and all their errors."""
    *figures, errors = zip(*rounds, strict=True)
    return [*map(statistics.median, figures), sum(errors)]


if __name__ == "__main__":
    main()
