"""Requests with the right columns and odd values, which a generator that reads only the schema seldom makes."""

import json
import os

import hypothesis
from hypothesis import given, strategies

from tests.cohorts import as_subjects, cohort

fuzzed = hypothesis.settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "60")), deadline=None, derandomize=True, database=None
)

COLUMNS = strategies.sampled_from([*cohort(1).columns, "", "\0"])
ODD = strategies.sampled_from([1e308, -1e308, 5e-324, 2**64, "inf", "nan", "1e999", "\0", "\ud800", "male ", [], {}])
VALUES = ODD | strategies.none() | strategies.booleans() | strategies.floats() | strategies.text(max_size=4)
PIECES = strategies.sampled_from([b"\0", b"\xff\xfe", b'"', b"\r", b"\n", b",", b";", b"\x1f\x8b", b"PK\3\4", b"1e999"])


def post_json(api, path, body):
    response = api.http.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert response.status_code in (200, 202, 422), response.text
    return response


def test_any_value_is_scored_or_refused(api):
    usual, rule_set_id, model_id = as_subjects(cohort(1))[0], api.rule_set_id, api.model_id

    @fuzzed
    @given(strategies.dictionaries(COLUMNS, VALUES, min_size=1, max_size=2))
    def check(odd):
        body = {"subjects": [usual | odd]}
        if (scored := post_json(api, f"/v1/rule-sets/{rule_set_id}/score", body)).is_success:
            (score,) = scored.json()["results"]
            assert score["declined"] or 0 <= score["reliability"] <= 1
        if (predicted := post_json(api, f"/v1/models/{model_id}/predict", body)).is_success:
            assert 0 <= predicted.json()["results"][0]["prediction"] < 1000

    check()


def test_any_choice_of_columns_is_accepted_or_refused(api):
    several = strategies.lists(COLUMNS, max_size=2)
    supplied = strategies.fixed_dictionaries({"kind": strategies.just("supplied"), "column": COLUMNS})
    optional = dict.fromkeys(("include", "exclude", "categories"), several) | {"group": COLUMNS, "positive": VALUES}
    kinds = {
        "autoreg": optional,
        "rule_mining": optional | {"by": several, "model": supplied, "tolerance": strategies.just(1)},
    }
    required = {"dataset_id": strategies.just(api.dataset_id), "outcome": strategies.just("outcome") | COLUMNS}

    @fuzzed
    @given(
        strategies.one_of(
            strategies.fixed_dictionaries(required | {"kind": strategies.just(kind)}, optional=own)
            for kind, own in kinds.items()
        )
    )
    def check(spec):
        post_json(api, "/v1/jobs", spec)

    check()


def test_any_damaged_file_is_read_or_refused(api):
    content, score_file = cohort(5).to_csv(index=False).encode(), f"/v1/rule-sets/{api.rule_set_id}/score-file"
    places = strategies.integers(0, len(content))

    @fuzzed
    @given(places, PIECES, places, strategies.sampled_from(["a.csv", "a.tsv.gz", "a.parquet", "a.arff", "a"]))
    def check(start, piece, end, name):
        for path in ("/v1/datasets", score_file):
            response = api.http.post(path, files={"file": (name, content[:start] + piece + content[end:])})
            assert response.status_code in (200, 201, 422), response.text

    check()
