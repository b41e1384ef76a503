import pytest

from services.core.errors import InvalidInputError
from services.rules.validation import ValidationSettings, validate, validation_study
from services.tables.read import table_from_frame
from tests.rules.cohorts import correct, meets, scored


def validated(rule_set, frame, **settings):
    return validate(rule_set, validation_study(table_from_frame(frame), rule_set, ValidationSettings(**settings)))


def test_promises_hold_in_the_same_population(default_rule_set, unseen_frame):
    validation = validated(
        default_rule_set, unseen_frame.rename(columns={"outcome": "died"}), outcome="died", by=["sex"]
    )

    easy, category = validation.categories["easy"], scored(default_rule_set, unseen_frame)["category"]
    assert easy.promised.accuracy == default_rule_set.summary.categories["easy"].held_out.accuracy
    assert easy.found.accuracy == pytest.approx(correct(unseen_frame)[category == "easy"].mean())
    assert easy.holds is validation.categories["difficult"].holds is validation.overall.holds is True
    assert sum(rule.holds for rule in validation.rules) >= 0.85 * len(validation.rules)
    assert len(validation.by["sex"]) == 2


def test_a_rule_whose_subjects_fare_otherwise_no_longer_holds(default_rule_set, unseen_frame):
    changed = meets(default_rule_set.rules[0].conditions, unseen_frame) & (unseen_frame["sex"] == "male")
    frame = unseen_frame.assign(outcome=unseen_frame["outcome"].where(~changed, 1 - unseen_frame["outcome"]))

    validation = validated(default_rule_set, frame)

    assert validation.rules[0].holds is validation.categories["easy"].holds is False


def test_too_few_subjects_give_no_verdict(default_rule_set, unseen_frame):
    assert validated(default_rule_set, unseen_frame[:30]).categories["easy"].holds is None


def test_a_table_without_a_needed_column_is_refused(default_rule_set, unseen_frame):
    with pytest.raises(InvalidInputError, match="age"):
        validated(default_rule_set, unseen_frame.drop(columns="age"))
