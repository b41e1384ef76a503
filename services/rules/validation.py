"""A stored rule set tried on another population: what was promised, what was found, and whether it still holds."""

from math import hypot
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from services.core.shapes import Floats, Record, Settings
from services.learners.preparation import study_like
from services.learners.study import Label, Study, StudyDescription
from services.rules.categories import CATEGORIES, Category, Figures, Stratum, by_category, by_stratum
from services.rules.paper import Side
from services.rules.predictions import Predictions
from services.rules.rule_set import Estimate, RuleSet
from services.rules.scorer import Scorer
from services.tables.table import Table

FEWEST_TO_JUDGE = 20


class ValidationSettings(Settings):
    outcome: str | None = None
    """The outcome's column, if its name is not the study's."""
    positive: bool | Label | None = None
    """The label of the event, if the labels are not the study's."""
    group: str | None = None
    """The column that tells which rows are one person's."""
    by: Annotated[tuple[str, ...], Field(max_length=10)] = ()
    """Columns to split the figures by."""


class Comparison(Record):
    promised: Estimate | None
    basis: Literal["held_out", "corrected", "in_sample"]
    """Which of the rule set's figures the promise is."""
    found: Figures | None
    holds: bool | None
    """False if the accuracy is measurably worse than promised (for `difficult`, measurably better), or is no longer
    on its side of this population's overall accuracy. Null if there was no promise, or too few subjects to tell."""


class RuleComparison(Comparison):
    id: str
    category: Side
    text: str


class Validation(Record):
    study: StudyDescription
    declined: int
    """Subjects too unlike the study to be judged. They count as `not_covered`."""
    overall: Comparison
    categories: dict[Category, Comparison]
    rules: tuple[RuleComparison, ...]
    by: dict[str, tuple[Stratum, ...]]


def validation_study(table: Table, rule_set: RuleSet, settings: ValidationSettings) -> Study:
    """The table in the rule set's own coding. Refuses one that lacks what the rule set needs."""
    inputs, supplied = rule_set.scoring.inputs, rule_set.scoring.supplied
    study = study_like(
        table,
        rule_set.summary.study,
        inputs[: len(inputs) - supplied],
        inputs[-1] if supplied else None,
        outcome=settings.outcome,
        positive=settings.positive,
        group=settings.group,
        by=settings.by,
    )
    rule_set.scoring.model.bind(inputs)(_inputs(study))
    return study


def validate(rule_set: RuleSet, study: Study) -> Validation:
    model, summary = rule_set.scoring.model, rule_set.summary
    scorer, values = Scorer(rule_set), _inputs(study)
    placed, output = scorer.place(values), scorer.predict(values)
    holds = np.zeros((len(rule_set.rules), len(study)), np.bool_)
    holds.T[*np.array(placed.rules, np.int64).reshape(-1, 2).T] = True
    right = model.is_right(output, study.outcome).astype(np.int64)
    predictions, overall = Predictions(study, output, right, 1, model.cutoff), float(right.mean())

    def compare(promise: object, basis: str, found: Figures | None, category: Category | None) -> dict[str, object]:
        promised = None if promise is None else Estimate.model_validate(promise, from_attributes=True)
        return {
            "promised": promised,
            "basis": basis,
            "found": found,
            "holds": _holds(promised, found, category, overall),
        }

    found = by_category(predictions, placed.category)
    return Validation.model_validate(
        {
            "study": study.description,
            "declined": len(placed.declined),
            "overall": compare(summary.performance, "held_out", Figures.of(predictions, right >= 0), None),
            "categories": {
                name: compare(summary.categories[name].held_out, "held_out", found[name], name) for name in CATEGORIES
            },
            "rules": [
                {"id": rule.id, "category": rule.category, "text": rule.text}
                | compare(
                    rule.corrected or rule.in_sample,
                    "corrected" if rule.corrected else "in_sample",
                    Figures.of(predictions, covered),
                    rule.category,
                )
                for rule, covered in zip(rule_set.rules, holds, strict=True)
            ],
            "by": by_stratum(predictions, placed.category),
        }
    )


def _inputs(study: Study) -> Floats:
    return study.values if study.supplied is None else np.column_stack([study.values, study.supplied])


def _holds(promised: Estimate | None, found: Figures | None, category: Category | None, overall: float) -> bool | None:
    """The difference's interval is Newcombe's, from the two rates' own."""
    if promised is None or found is None:
        return None
    sign, near, far = (-1, 1, 0) if category == "difficult" else (1, 0, 1)
    slack = hypot(promised.accuracy - promised.accuracy_interval[near], found.accuracy - found.accuracy_interval[far])
    if sign * (promised.accuracy - found.accuracy) > slack:
        return False
    if found.subjects < FEWEST_TO_JUDGE:
        return None
    return category not in ("easy", "difficult") or sign * (found.accuracy - overall) > 0
