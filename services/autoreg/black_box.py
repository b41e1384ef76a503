"""A black box, and the two questions that the stages ask of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from services.core.progress import Progress
from services.core.shapes import Floats, Ints
from services.learners.boosting import BoostingSettings, fit_booster
from services.learners.study import Study

CELLS_A_CALL = 4_000_000
"""A call to H2O costs half a second whatever its size, so questions are asked together, as far as memory allows."""


@dataclass(frozen=True)
class BlackBox:
    name: str
    predict: Callable[[Floats], Floats]
    """From values with all the study's predictors."""


Trainer = Callable[[Study, Progress], BlackBox]


def train_boosting(study: Study, progress: Progress, *, seed: int) -> BlackBox:
    """A larger study supports more and larger trees."""
    size = len(study) / 1000
    settings = BoostingSettings(
        trees=int(np.clip(60 * size**0.4, 40, 300)),
        learning_rate=0.1,
        leaves=int(np.clip(7 * size**0.4, 4, 31)),
        min_leaf=10,
        predictor_share=0.7,
        bins=255,
    )
    centre, unit = study.outcome.mean(), study.outcome.std() or 1.0
    # LightGBM has thresholds in absolute terms, so it is given numbers that have no unit.
    numbers = [column.type != "category" for column in study.predictors]
    units = np.where(numbers, np.fmax.reduce(np.abs(study.values), axis=0, initial=np.finfo(float).tiny), 1.0)

    def unitless(values: Floats) -> Floats:
        return (values / units).clip(-1e9, 1e9).astype(np.float32).astype(np.float64)

    target = (study.outcome - centre) / unit
    booster = fit_booster(
        unitless(study.values), study.predictors, target, settings, objective="regression", seed=seed, progress=progress
    )
    return BlackBox("gradient boosting", lambda values: centre + unit * booster.predict(unitless(values)))


def sample(subjects: int, size: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(subjects)[:size])


def permutation_importance(
    predict: Callable[[Floats], Floats], values: Floats, outcome: Floats, seed: int, progress: Progress
) -> Floats:
    """By how much the mean squared error grows when each column is shuffled."""
    shuffled = values[np.random.default_rng(seed).permutation(len(values))]
    changes = [(0, values[:, 0]), *enumerate(shuffled.T)]
    errors = np.array([np.mean((row - outcome) ** 2) for row in _with_changes(predict, values, changes, progress)])
    return errors[1:] - errors[0]


def partial_dependence(
    predict: Callable[[Floats], Floats], values: Floats, grids: dict[int, Floats], progress: Progress
) -> dict[int, Floats]:
    """For each column, the mean prediction for `values` with that column set to each point of its grid."""
    changes = [(column, point) for column, grid in grids.items() for point in grid]
    means = np.array([row.mean() for row in _with_changes(predict, values, changes, progress)])
    ends = np.cumsum([len(grid) for grid in grids.values()], dtype=np.int64)
    return dict(zip(grids, np.split(means, ends[:-1]), strict=False))


def _with_changes(
    predict: Callable[[Floats], Floats],
    values: Floats,
    changes: Sequence[tuple[int, Floats | float]],
    progress: Progress,
) -> Iterator[Floats]:
    """The predictions for `values`, with each change to a column in turn."""
    step = max(min(CELLS_A_CALL // values.size, 100_000 // len(values)), 1)
    for start in range(0, len(changes), step):
        progress.update(start / len(changes))
        batch = changes[start : start + step]
        copies = np.tile(values, (len(batch), 1, 1))
        for copy, (column, changed) in zip(copies, batch, strict=True):
            copy[:, column] = changed
        yield from predict(copies.reshape(-1, values.shape[1])).reshape(len(batch), -1)
