"""Time and peak memory of each feature through the interface that users call, as rows and columns grow tenfold."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import orjson
import psutil

from benchmarks import synthetic
from benchmarks.measure import Measured, measure, print_table
from benchmarks.serving import SET_UPS, empty_service
from tests.cohorts import as_subjects
from tests.hospital import Ehr, bundle, deploy_with_fhir, hook_request, observations_of, patient
from tests.servers import eventually
from tests.service import CASEWISE, Service, is_alive

GROWTH = 10
QUICK_CALLS = 50
SUBJECTS_PER_OLDER_RESULT = 100
JSON = {"Content-Type": "application/json"}

Step = tuple[str, Measured[Any]]


@dataclass(frozen=True)
class Size:
    subjects: int
    predictors: int


WARM_UP = Size(300, 5)


class Trial:
    """Every feature in turn, on synthetic tables of one size."""

    def __init__(self, service: Service, size: Size) -> None:
        self.service, self.size, self.name = service, size, f"size-{size.subjects}-{size.predictors}"
        shape = {"subjects": size.subjects, "predictors": size.predictors, "categories": size.predictors // 5}
        cohort, doses = synthetic.cohort(**shape, missing=0.02), synthetic.regression(**shape, missing=0.02)
        self.cohort, self.doses = service.folder / "cohort.csv", service.folder / "doses.csv"
        cohort.to_csv(self.cohort, index=False)
        doses.to_csv(self.doses, index=False)
        batch = service.config.max_subjects
        self.subjects, self.dosed = as_subjects(cohort.iloc[:batch]), as_subjects(doses.iloc[:batch])

    def over_http(self, pid: int) -> Iterator[Step]:
        timed, run = partial(measure, pid=pid), self.service.run
        cohort_file, doses_file = ({"file": (file.name, file.read_bytes())} for file in (self.cohort, self.doses))

        yield "HTTP: upload a CSV file", (upload := timed(lambda: self._post("/v1/datasets", files=cohort_file)))
        cohort_id, doses_id = upload.result.json()["id"], self._post("/v1/datasets", files=doses_file).json()["id"]
        yield "Job: cross-validation", timed(lambda: run("cross_validation", cohort_id))
        yield "Job: rule mining", (mined := timed(lambda: run("rule_mining", cohort_id)))
        self.rule_set_id = mined.result["rule_set_id"]
        # The mined file itself is refused. A blank line makes it another, with the same cost.
        other_file = {"file": ("other.csv", self.cohort.read_bytes() + b"\n")}
        other_id = self._post("/v1/datasets", files=other_file).json()["id"]
        yield "Job: validation", timed(lambda: run("validation", other_id, rule_set_id=self.rule_set_id))
        yield "Job: AutoReg", (built := timed(lambda: run("autoreg", doses_id)))

        rule_set, model = f"/v1/rule-sets/{self.rule_set_id}", f"/v1/models/{built.result['model_id']}"
        for verb, path, subjects, file in (
            ("score", rule_set, self.subjects, cohort_file),
            ("predict", model, self.dosed, doses_file),
        ):
            yield f"HTTP: {verb} one subject", self._quick(pid, f"{path}/{verb}", {"subjects": subjects[:1]})
            batch = partial(self._post, f"{path}/{verb}", content=orjson.dumps({"subjects": subjects}), headers=JSON)
            yield f"HTTP: {verb} every row as JSON", timed(batch, repeats=3)
            yield f"HTTP: {verb} a file", timed(partial(self._post, f"{path}/{verb}-file", files=file), repeats=3)
        yield from self._for_a_hospital(pid)
        for title, path in (("rule set", rule_set), ("model", model)):
            yield (
                f"Report: {title}",
                timed(lambda path=path: self.service.http.get(f"{path}/report").raise_for_status()),
            )

    def _for_a_hospital(self, pid: int) -> Iterator[Step]:
        """One patient, whose record is as much longer as the table is."""
        inputs = deploy_with_fhir(self.service, self.name, rule_set_id=self.rule_set_id)
        record = observations_of(self.subjects[0], inputs, history=self.size.subjects // SUBJECTS_PER_OLDER_RESULT)
        path = f"/v1/deployments/{self.name}/score-bundle"
        yield "FHIR: score a Bundle", self._quick(pid, path, bundle(patient(), *record))

        ehr, path = Ehr().register(self.service, self.name), f"/cds-services/{self.name}"
        (offer,) = ehr.discover(self.service)
        yield "CDS Hooks: a card", self._quick(pid, path, hook_request(offer["prefetch"], *record), ehr.headers)

    def _quick(self, pid: int, path: str, body: object, sign: Callable[[str], Any] = lambda _: {}) -> Measured[Any]:
        """The mean of many calls, after one that loads what they need."""
        call = partial(self._post, path, content=orjson.dumps(body))
        first, *others = (JSON | sign(path) for _ in range(1 + QUICK_CALLS))
        call(headers=first)
        calls = measure(lambda: [call(headers=headers) for headers in others], pid=pid)
        return replace(calls, seconds=calls.seconds / QUICK_CALLS)

    def _post(self, path: str, **request: Any) -> Any:
        return self.service.http.post(path, **request).raise_for_status()

    def by_command(self) -> Iterator[Step]:
        """Each starts and stops a service of its own, on this set-up's database."""
        for command, *arguments in (
            ("--help",),
            ("analyze", self.cohort.name, "--outcome", "outcome"),
            ("autoreg", self.doses.name, "--outcome", "outcome"),
            ("score", self.cohort.name, "--rule-set", self.rule_set_id),
        ):
            yield f"`casewise {command}`", self._command(command, *arguments)

    def _command(self, *arguments: str) -> Measured[Any]:
        service = self.service
        command = service.launch([CASEWISE, *arguments], env=service.environment(), cwd=service.folder)
        # It is not reaped yet, because its memory is sampled once more when it has ended.
        process = psutil.Process(command.pid)
        measured = measure(lambda: eventually(lambda: not is_alive(process), pause=0.01), pid=command.pid)
        if command.wait():
            raise SystemExit(service.log_file.read_text()[-2000:])
        return measured


def run_trial(service: Service, size: Size) -> dict[str, Measured[Any]]:
    """On fresh processes, so that no memory is left from another size, once they have loaded their code."""
    serve = service.serve()
    list(Trial(service, WARM_UP).over_http(serve.pid))
    trial = Trial(service, size)
    steps = dict(trial.over_http(serve.pid))
    service.kill(serve)
    return steps | dict(trial.by_command())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set-up", choices=SET_UPS, help="by default, both")
    parser.add_argument("--subjects", type=int, default=1000, help="of the small table")
    parser.add_argument("--predictors", type=int, default=15, help="of the small table")
    options = parser.parse_args()
    small = Size(options.subjects, options.predictors)
    sizes = (
        small,
        replace(small, subjects=GROWTH * small.subjects),
        replace(small, predictors=GROWTH * small.predictors),
    )

    for set_up in [options.set_up] if options.set_up else SET_UPS:
        trials = []
        for size in sizes:
            with empty_service(set_up) as service:
                trials.append(run_trial(service, size))
        print_table(
            f"Interfaces on {SET_UPS[set_up]}: {small.subjects:,} synthetic subjects by {small.predictors} predictors",
            [
                "Feature",
                *(f"{unit}{case}" for unit in ("ms", "Peak MB") for case in ("", ", 10x rows", ", 10x columns")),
            ],
            [_row(feature, [trial[feature] for trial in trials]) for feature in trials[0]],
        )
        print(
            "In brackets is the ratio to the small table. Memory is the sum over the API, the worker and the process "
            "that runs jobs, or over a command and all that it starts, with what they hold when idle. For FHIR and CDS "
            "Hooks, ten times the rows is a record with ten times the older results.",
            flush=True,
        )


def _row(feature: str, runs: list[Measured[Any]]) -> list[str]:
    cells = [feature]
    for base, *grown in ([1000 * run.seconds for run in runs], [run.peak_mb for run in runs]):
        cells += [_figure(base), *(f"{_figure(value)} ({value / base:.1f}x)" for value in grown)]
    return cells


def _figure(value: float) -> str:
    return f"{value:,.{int(value < 10)}f}"


if __name__ == "__main__":
    main()
