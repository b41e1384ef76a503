"""Mined rules put into words and figures."""

from collections.abc import Iterator, Sequence

import numpy as np

from services.core.shapes import Floats, Ints, Mask
from services.learners.rates import Rate, wilson
from services.rules.categories import CATEGORIES, Category, Figures
from services.rules.conditions import Conditions, rule_text
from services.rules.paper import SIDES, Side
from services.rules.predictions import Predictions
from services.rules.rule_set import CategoryFigures, Estimate, Kind, PredictorCover, Rule

NOTICEABLE = 0.025
"""A smaller difference in accuracy explains nothing."""


def describe_rules(
    side: Side, rules: list[Conditions], holds: Mask, predictions: Predictions, confidence: Floats, shift: float | None
) -> Iterator[Rule]:
    """`confidence` is each subject's accuracy as the model itself expects it."""
    columns, free = {column.name: column for column in predictions.study.predictors}, np.ones(len(predictions), bool)
    for number, (conditions, covered) in enumerate(zip(rules, holds, strict=True), 1):
        figures, own = Figures.of(predictions, covered), float(confidence[covered].mean())
        assert figures is not None
        corrected = None if shift is None else _corrected(side, figures, shift, predictions.people(covered))
        yield Rule(
            id=f"{side[0].upper()}{number}",
            category=side,
            text=rule_text(conditions, columns),
            conditions=conditions,
            kind="sure" if side == "easy" else _kind(corrected, own, float(predictions.correct.mean())),
            corrected=corrected and Estimate(accuracy=corrected.value, accuracy_interval=corrected.interval),
            own_confidence=own,
            support=figures.subjects,
            added=int((covered & free).sum()),
            in_sample=figures,
        )
        free &= ~covered


def _corrected(side: Side, figures: Figures, shift: float, people: int) -> Rate:
    """Luck may make held-out subjects look better than a rule's own. That earns a rule nothing."""
    accuracy = float(np.clip(figures.accuracy + (min(shift, 0) if side == "easy" else max(shift, 0)), 0, 1))
    return Rate(accuracy, wilson(accuracy, people))


def _kind(corrected: Rate | None, own_confidence: float, overall: float) -> Kind:
    if corrected and corrected.interval[1] < own_confidence:
        return "blind_spot"
    return "unsure" if own_confidence < overall - NOTICEABLE else "unexplained"


def predictor_cover(
    rules: Sequence[Rule], holds: Mask, category: Ints, predictions: Predictions
) -> tuple[PredictorCover, ...]:
    """The predictors that cover the most subjects first."""
    covered: dict[str, Mask] = {}
    for rule, subjects in zip(rules, holds, strict=True):
        for condition in rule.conditions:
            covered[condition.column] = covered.get(condition.column, subjects) | subjects
    titles = {column.name: column.title for column in predictions.study.predictors}
    covers = []
    for name in sorted(covered, key=lambda name: -covered[name].sum()):
        easy, difficult, ambiguous, _ = np.bincount(category[covered[name]], minlength=len(CATEGORIES)).tolist()
        covers.append(
            PredictorCover(column=name, title=titles[name], easy=easy, difficult=difficult, ambiguous=ambiguous)
        )
    return tuple(covers)


def notes_on(rules: Sequence[Rule], categories: dict[Category, CategoryFigures], overall: float) -> Iterator[str]:
    if not rules:
        yield (
            "No rules were found: no group that a short rule describes was shown to be easier or more difficult for "
            "the model than the rest. Every subject is `not_covered`, and `reliability` still tells them apart."
        )
        return
    for side in SIDES:
        held_out = categories[side].held_out
        if not any(rule.category == side for rule in rules):
            yield f"No {side} rules were found."
        elif held_out is None:
            yield f"No held-out subject was {side} when the mining was repeated, so do not rely on the {side} rules."
        elif held_out.accuracy_interval[0] <= overall if side == "easy" else held_out.accuracy_interval[1] >= overall:
            yield (
                f"On held-out subjects the model was not measurably {'more' if side == 'easy' else 'less'} accurate "
                f"for the {side} category than overall, so do not rely on the {side} rules."
            )
