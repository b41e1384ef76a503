"""A stored rule set applied to new subjects."""

from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from services.core.shapes import Floats, Ints, Mask
from services.learners.study import Label
from services.rules.categories import CATEGORIES, Category, categorise
from services.rules.conditions import RuleMatcher
from services.rules.rule_set import RuleSet

CHUNK = 2000


class Score(TypedDict):
    category: Category
    rule_ids: list[str]
    """The rules that hold, strongest first within each category."""
    risk: float | None
    """The model's own output. Null for a numeric outcome."""
    prediction: Label | None
    """The outcome's own label, or a number. Null if a supplied prediction is missing."""
    calibrated_risk: float | None
    """The chance of the event."""
    reliability: float | None
    """The chance that this prediction is right."""
    missing: list[str]
    """The unmeasured values that could have changed the category."""
    declined: str | None
    """Why the subject is too unlike the study to be judged."""
    notes: list[str]
    """What was done about values that the study never saw."""


class Placement(NamedTuple):
    output: Floats
    holds: Mask
    """Rules by subjects. None holds for a declined subject."""
    category: Ints
    declined: dict[int, str]


class Scorer:
    def __init__(self, rule_set: RuleSet) -> None:
        scoring, rules = rule_set.scoring, rule_set.rules
        self.inputs = scoring.inputs
        self._predictors = self.inputs[: len(self.inputs) - scoring.supplied]
        self._labels, self._cutoff, self._likeness = (
            rule_set.summary.study.labels,
            scoring.model.cutoff,
            scoring.likeness,
        )
        self._predict, self._chances = scoring.model.bind(self.inputs), scoring.reliability.bind(self.inputs)
        self._rules = RuleMatcher([rule.conditions for rule in rules], self.inputs)
        self._ids = [rule.id for rule in rules]
        self._easy = sum(rule.category == "easy" for rule in rules)
        used = [{condition.column for condition in rule.conditions} for rule in rules]
        self._uses = np.array([[column.name in own for own in used] for column in self.inputs], np.float32).reshape(
            len(self.inputs), len(rules)
        )

    def score(self, values: Floats) -> list[Score]:
        """`values` is subjects by `inputs`."""
        output = self._predict(values)
        chunks = (slice(start, start + CHUNK) for start in range(0, len(values), CHUNK))
        return [score for rows in chunks for score in self._score(values[rows], output[rows])]

    def place(self, values: Floats) -> Placement:
        return self._place(values, self._predict(values), self._rules.conditions(values))

    def _place(self, values: Floats, output: Floats, met: Mask) -> Placement:
        declined = self._likeness.reasons(values[:, : len(self._predictors)], self._predictors)
        for subject in np.flatnonzero(np.isnan(output)).tolist():
            declined[subject] = f'The model\'s prediction, "{self.inputs[-1].name}", is missing.'
        holds = self._rules.all_of(met)
        if declined:
            holds[:, list(declined)] = False
        category = categorise(holds[: self._easy].any(axis=0), holds[self._easy :].any(axis=0))
        return Placement(output, holds, category, declined)

    def _score(self, values: Floats, output: Floats) -> list[Score]:
        met = self._rules.conditions(values)
        _, holds, category, declined = self._place(values, output, met)
        event, right = self._chances(values, np.where(np.isnan(output), 0, output))
        calibrated = [None] * len(values) if event is None else event.tolist()
        scores = [
            Score(
                category=CATEGORIES[code],
                rule_ids=[],
                risk=number if self._labels else None,
                prediction=self._labels[number >= self._cutoff] if self._labels else number,
                calibrated_risk=risk,
                reliability=reliability,
                missing=[],
                declined=None,
                notes=[],
            )
            for code, number, risk, reliability in zip(
                category.tolist(), output.tolist(), calibrated, right.tolist(), strict=True
            )
        ]
        for rule, subject in np.argwhere(holds).tolist():
            scores[subject]["rule_ids"].append(self._ids[rule])
        for index, subject in self._could_matter(values, met):
            scores[subject]["missing"].append(self.inputs[index].name)
        for subject, notes in self._likeness.notes(values[:, : len(self._predictors)], self._predictors).items():
            scores[subject]["notes"] = notes
        for subject, reason in declined.items():
            scores[subject] |= {"declined": reason, "calibrated_risk": None, "reliability": None, "notes": []}
            if np.isnan(output[subject]):
                scores[subject] |= {"risk": None, "prediction": None}
        return scores

    def _could_matter(self, values: Floats, met: Mask) -> list[list[int]]:
        """Pairs of input and subject: the gaps of rules that they leave open, on a side that no other rule settles."""
        gaps = np.isnan(values).T
        unknown = gaps[self._rules.conditions.columns]
        if not unknown.any():
            return []
        certain = self._rules.all_of(met & ~unknown)
        undecided = self._rules.all_of(met | unknown)
        for side in (slice(self._easy), slice(self._easy, None)):
            undecided[side] &= ~certain[side].any(axis=0)
        return np.argwhere(gaps & (self._uses @ undecided > 0)).tolist()
