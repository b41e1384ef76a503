"""Studies made from frames, by the code that makes them from uploads."""

from services.learners.preparation import StudySettings, prepare_study
from services.tables.read import table_from_frame


def study_of(frame, outcome="outcome", binary=True, supplied=None, by=(), **study_settings):
    settings = StudySettings(outcome=outcome, **study_settings)
    return prepare_study(table_from_frame(frame), settings, binary=binary, supplied=supplied, by=by)
