import pytest

from tests.rules import cohorts


@pytest.fixture(scope="session")
def study_frame():
    return cohorts.ordinary(1500, seed=0)


@pytest.fixture(scope="session")
def unseen_frame():
    return cohorts.ordinary(12_000, seed=1)


@pytest.fixture(scope="session")
def default_rule_set(study_frame):
    return cohorts.mined(study_frame, model=cohorts.SUPPLIED, by=["sex"])
