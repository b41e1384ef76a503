"""What the report draws, gathered when the job ends. It holds no subject's values."""

import numpy as np

from services.core.shapes import Floats, Record
from services.learners.rates import Interval
from services.rules.predictions import Predictions

SMALLEST_CELL = 10


class CalibrationBin(Record):
    subjects: int
    stated: float
    found: float
    found_interval: Interval


class ReportFigures(Record):
    calibration: tuple[CalibrationBin, ...]
    """Of `reliability`, on held-out subjects."""


def calibration_bins(reliability: Floats, predictions: Predictions) -> tuple[CalibrationBin, ...]:
    rank = np.argsort(np.argsort(reliability, kind="stable"))
    tenth = rank * int(np.clip(len(rank) // (5 * SMALLEST_CELL), 1, 10)) // len(rank)
    return tuple(
        CalibrationBin(
            subjects=members.sum(), stated=reliability[members].mean(), found=found.value, found_interval=found.interval
        )
        for members in tenth == np.unique(tenth)[:, None]
        if (found := predictions.accuracy(members))
    )
