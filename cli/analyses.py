"""`casewise analyze` and `casewise autoreg`: from a file to a printed summary and a saved report."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import BadParameter, Option

from cli.options import Json, Overwrite, Report, Source, StudyOptions, Url, column, given, with_option_groups
from cli.output import Output
from cli.results import MODEL, RULE_SET, ResultKind
from cli.terminal import progress, say_whole

if TYPE_CHECKING:
    from cli.client import Client


@dataclass(frozen=True)
class ModelOptions:
    """The model whose predictions are judged."""

    model: Annotated[
        Literal["lasso", "gradient_boosting", "autoreg"] | None,
        Option(help="The model to train and judge: by default lasso or, with --tolerance, autoreg."),
    ] = None
    supplied: Annotated[str | None, column("Judge a model built elsewhere, by this column of its predictions.")] = None
    cutoff: Annotated[
        float | None, Option(metavar="RISK", help="The supplied probability from which the event is predicted.")
    ] = None
    out_of_sample: Annotated[
        bool | None,
        Option("--out-of-sample/--in-sample", help="Whether the supplied model was trained without these subjects."),
    ] = None

    def over(self, in_spec: object) -> object:
        """The spec's `model`, with these options laid over it."""
        if self.model and self.supplied is not None:
            raise BadParameter("Choose a model to train, or --supplied predictions, not both.", param_hint="--model")
        model = in_spec if isinstance(in_spec, dict) else given({"kind": in_spec})
        kind = self.model if self.supplied is None else "supplied"
        if kind and kind != model.get("kind"):
            model = {"kind": kind}
        own = given({"column": self.supplied, "cutoff": self.cutoff, "out_of_sample": self.out_of_sample})
        if own and model.get("kind") != "supplied":
            raise BadParameter("--cutoff, --out-of-sample and --in-sample need --supplied COLUMN.")
        return model | own or None


@dataclass(frozen=True)
class RunOptions:
    report: Report = None
    overwrite: Overwrite = False
    keep_dataset: Annotated[
        bool, Option("--keep-dataset", help="Leave the subjects' values in the service, which otherwise erases them.")
    ] = False
    url: Url = None


@with_option_groups
def analyze(
    *,
    study: StudyOptions,
    positive: Annotated[str | None, Option(metavar="LABEL", help="The outcome's label for the event.")] = None,
    by: Annotated[list[str] | None, column("Split the figures by sex, site or the like. May be repeated.")] = None,
    tolerance: Annotated[
        float | None, Option(metavar="NUMBER", help="For a numeric outcome: how close a right prediction is.")
    ] = None,
    judged: ModelOptions,
    source: Source,
    run: RunOptions,
) -> None:
    """Find for whom a model can be trusted, and save a report."""
    spec = study.as_spec(RULE_SET.job)
    own = {"positive": positive, "by": by, "tolerance": tolerance, "model": judged.over(spec.get("model"))}
    _analyse(RULE_SET, spec | given(own), source, run)


@with_option_groups
def autoreg(
    *,
    study: StudyOptions,
    max_terms: Annotated[int | None, Option(metavar="N", help="The most terms that the formula may have.")] = None,
    interactions: Annotated[bool | None, Option(help="Whether a term may be a product of two predictors.")] = None,
    source: Source,
    run: RunOptions,
) -> None:
    """Build a readable formula for a number, and save a report."""
    own = {"max_terms": max_terms, "interactions": interactions}
    _analyse(MODEL, study.as_spec(MODEL.job) | given(own), source, run)


def _analyse(kind: ResultKind, spec: Json, source: Source, run: RunOptions) -> None:
    from cli.connection import connect

    report = Output(run.report, f"{source.file.stem}-report.html", overwrite=run.overwrite, source=source.file)
    with connect(run.url, worker=True) as client:
        run_and_show(client, kind, spec, source, report, keep_dataset=run.keep_dataset)


def run_and_show(
    client: "Client", kind: ResultKind, spec: Json, source: Source, report: Output, *, keep_dataset: bool
) -> str:
    """The id of the rule set or model."""
    with progress() as advance:
        advance(f"reading {source.file.name}", None)
        with client.dataset(source, keep=keep_dataset) as dataset:
            result_id: str = client.run(spec | {"dataset_id": dataset["id"]}, advance)[kind.id_field]
    kind.show(client, result_id, report, dataset)
    if keep_dataset:
        say_whole(f"Dataset: {dataset['id']}")
    return result_id
