import numpy as np
import pytest

from tests.autoreg.tables import doses, model_of, numbers, predict, records

SUBJECT = {"age": 60, "capital-gain": 3, "weight": 90, "smoker": "yes", "genotype": "G/G", "noise": 0}


@pytest.fixture(scope="module")
def formula():
    frame = doses(800)
    frame.loc[:2, "smoker"] = "cigar"
    return model_of(frame, held_out_folds=2).formula


def one(formula, **changes):
    return predict(formula, [SUBJECT | changes])[0]


def test_a_prediction_is_the_link_of_the_intercept_and_the_contributions(formula):
    assert (formula.link.power, formula.link.shift) == (0, 0)
    for result in predict(formula, records(doses(50, seed=1))):
        assert list(result["contributions"]) == [term.name for term in formula.terms]
        assert result["prediction"] == pytest.approx(np.exp(formula.intercept + sum(result["contributions"].values())))
        assert result["interval"][0] < result["prediction"] < result["interval"][1]


def test_an_ordinary_subject_has_no_notes_however_its_numbers_are_written(formula):
    assert one(formula)["notes"] == []
    assert one(formula) == one(formula, **{"capital-gain": 3.0}) == one(formula, **{"capital-gain": "3"})


@pytest.mark.parametrize(
    ("column", "value", "note"),
    [
        ("capital-gain", 0, '"capital-gain" is below the study\'s range: it was held at'),
        ("capital-gain", -5, '"capital-gain" is below the study\'s range: it was held at'),
        ("capital-gain", 5000, '"capital-gain" is above the study\'s range: it was held at'),
        ("age", 1e300, '"age" is above the study\'s range: it was held at'),
        ("age", 105, '"age" is above the study\'s range: the formula is extrapolated'),
        ("weight", None, '"weight" is missing: it was taken as'),
        ("genotype", None, '"genotype" is missing: it was treated as for the study\'s subjects'),
        ("smoker", None, '"smoker" is missing: it was taken as "no"'),
        ("smoker", "cigar", '"smoker" has a level that the study seldom or never saw: it was taken as "no"'),
        ("smoker", "pipe", '"smoker" has a level that the study seldom or never saw: it was taken as "no"'),
    ],
)
def test_a_strange_value_gets_a_sane_prediction_and_a_note(formula, column, value, note):
    result = one(formula, **{column: value})
    assert 0 <= result["interval"][0] < result["prediction"] < 1.5 * doses(800)["outcome"].max()
    assert np.isfinite([*result["interval"], *result["contributions"].values()]).all()
    assert result["notes"][0].startswith(note)


def test_what_a_note_says_is_what_was_done(formula):
    weight = next(own for own in formula.inputs if own.column.name == "weight")
    assert one(formula, smoker="pipe")["prediction"] == one(formula, smoker="no")["prediction"]
    assert one(formula, weight=None)["prediction"] == one(formula, weight=weight.fill)["prediction"]
    assert one(formula, weight=1e4)["prediction"] == one(formula, weight=weight.limits[1])["prediction"]


def test_a_prediction_beyond_the_outcomes_range_is_held_and_says_so():
    frame = numbers(200, 4, lambda x, error: x.sum(axis=0) + 0.1 * error)
    (result,) = predict(model_of(frame, held_out_folds=1).formula, [{f"x{place}": 5 for place in range(4)}])
    assert frame["outcome"].max() < result["prediction"] < 15
    assert result["notes"][-1].startswith("The prediction was held at")


def test_no_subjects_get_no_predictions(formula):
    assert predict(formula, []) == []


def test_no_prediction_or_interval_passes_the_end_of_a_scale():
    frame = numbers(300, 2, lambda x, error: np.clip(70 + 20 * x.sum(axis=0) + 5 * error, 0, 100).round())
    (high,) = predict(model_of(frame, held_out_folds=1).formula, [{"x0": 1.2, "x1": 1.2}])
    assert 90 < high["prediction"] <= high["interval"][1] == 100


def test_no_interval_reaches_below_the_least_count():
    frame = numbers(300, 1, lambda x, error: 1 + np.floor(np.exp(0.5 * x[0] + 0.7 * error)))
    (low,) = predict(model_of(frame, held_out_folds=1).formula, [{"x0": -2}])
    assert low["prediction"] >= low["interval"][0] == 1


def test_a_yes_or_no_is_never_extrapolated():
    frame = numbers(200, 1, lambda x, error: 3 * (x[0] > 0) + error)
    formula = model_of(frame.assign(x0=(frame["x0"] > 0).astype(int)), held_out_folds=1).formula
    yes, code = predict(formula, [{"x0": 1}, {"x0": 9}])
    assert code["prediction"] == yes["prediction"]
    assert "held at 1," in code["notes"][0]
