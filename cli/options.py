"""The options that several commands share, and how they are sent to the API."""

import csv
import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

Json = dict[str, Any]

Url = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="The service to use, with the key in CASEWISE_API_KEY. Without it, one runs here for this command.",
    ),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the file to write if it exists.")]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Where to save the report. By default, a new file in this folder.")
]

_OPTION_FOR_SETTING = {
    **{name: name for name in ("outcome", "positive", "group", "include", "exclude", "by", "tolerance", "seed")},
    **{name: name for name in ("preset", "sheet", "columns", "decimal")},
    "categories": "category",
    "header_row": "header-row",
    "missing_values": "missing-value",
    "types": "type",
    "model.column": "supplied",
    "model.cutoff": "cutoff",
    "model.out_of_sample": "out-of-sample",
}


def in_options(message: str) -> str:
    """A message of the API's, with each setting that has an option called by that option's name."""
    return re.sub(
        r"`([\w.]+)`",
        lambda name: f"--{_OPTION_FOR_SETTING[name[1]]}" if name[1] in _OPTION_FOR_SETTING else name[0],
        message,
    )


def column(help: str) -> Any:
    return Option(metavar="COLUMN", help=help)


def given(settings: Json) -> Json:
    return {name: value for name, value in settings.items() if value is not None}


@dataclass(frozen=True)
class Source:
    """A file, and how to read it."""

    file: Annotated[
        Path,
        Argument(
            exists=True,
            dir_okay=False,
            metavar="FILE",
            help="A row for each subject: CSV, TSV, xlsx, Parquet, ARFF, SPSS, Stata or SAS.",
        ),
    ]
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None
    header_row: Annotated[int | None, Option(metavar="N", help="The row with the columns' names, from 1.")] = None
    columns: Annotated[str | None, Option(metavar="A,B,...", help="The columns' names, if the file has none.")] = None
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")] = None
    missing_value: Annotated[
        list[str] | None,
        Option(
            metavar="CELL",
            help='A cell that means "not measured". May be repeated. For one column only: \'{"age": [999]}\'.',
        ),
    ] = None
    type: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=TYPE", help="Read a column as number, category, date or text. May be repeated."),
    ] = None

    def __post_init__(self) -> None:
        if not all("=" in each for each in self.type or ()):
            raise BadParameter("Write COLUMN=TYPE, as in ward=category.", param_hint="--type")

    def form(self) -> Json:
        """The upload's fields beside the file."""
        names = self.columns and next(csv.reader([self.columns], skipinitialspace=True))
        types = self.type and dict(each.rsplit("=", 1) for each in self.type)
        return given(
            {
                "sheet": self.sheet,
                "header_row": self.header_row,
                "columns": names and json.dumps(names),
                "decimal": self.decimal,
                "missing_values": self.missing_value,
                "types": types and json.dumps(types),
            }
        )


@dataclass(frozen=True)
class StudyOptions:
    """What a job of any kind is told."""

    outcome: Annotated[str, column("The column to predict.")]
    preset: Annotated[Literal["default", "paper"] | None, Option(help="`paper` runs the method as published.")] = None
    group: Annotated[str | None, column("The column that says which rows are one person's.")] = None
    include: Annotated[list[str] | None, column("Keep a column that would be left out. May be repeated.")] = None
    exclude: Annotated[list[str] | None, column("A column that is no predictor. May be repeated.")] = None
    category: Annotated[list[str] | None, column("A column whose numbers are codes. May be repeated.")] = None
    seed: Annotated[int | None, Option(metavar="N", help="The same file, settings and seed give one result.")] = None
    spec: Annotated[
        str | None,
        Option(metavar="JSON|FILE", help="Any other settings, as POST /v1/jobs takes them. An option overrides them."),
    ] = None

    def as_spec(self, kind: str) -> Json:
        spec = {} if self.spec is None else _read_spec(self.spec)
        if spec.get("kind", kind) != kind:
            raise BadParameter(f'This command runs the kind "{kind}". Leave `kind` out.', param_hint="--spec")
        own = {"kind": kind, "outcome": self.outcome, "preset": self.preset, "seed": self.seed, "group": self.group}
        return spec | given(own | {"include": self.include, "exclude": self.exclude, "categories": self.category})


def _read_spec(text: str) -> Json:
    try:
        spec = json.loads(text if text.lstrip().startswith(("{", "[")) else Path(text).expanduser().read_bytes())
    except OSError as error:
        raise BadParameter(f"It is neither JSON nor a file to read: {error.strerror}.", param_hint="--spec") from None
    except (ValueError, RecursionError) as error:
        raise BadParameter(f"It is not valid JSON: {error}.", param_hint="--spec") from None
    if not isinstance(spec, dict):
        raise BadParameter('It must be a JSON object, as in {"held_out": {"folds": 10}}.', param_hint="--spec")
    return spec


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each field of a dataclass parameter as a parameter, and hands the command the dataclass."""
    parameters = inspect.signature(command).parameters
    groups: Json = {name: own.annotation for name, own in parameters.items() if is_dataclass(own.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**values: Any) -> None:
        grouped = {name: groups[name](**{field: values.pop(field) for field in members[name]}) for name in groups}
        command(**grouped, **values)

    flat = [each for name, own in parameters.items() for each in members.get(name, {name: own}).values()]
    run.__dict__["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run
