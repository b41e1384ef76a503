"""Each kind of model behind one call: learn from some of a study's subjects, and predict others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from services.core.progress import Progress
from services.core.shapes import Floats, Ints
from services.crossval.fitted import Fitted, FittedBoosting, FittedLasso, FittedSupplied
from services.crossval.settings import BoostingModel, Evaluation, LassoModel, SuppliedModel
from services.learners.boosting import fit_booster
from services.learners.lasso_fitter import LassoFitter
from services.learners.ranges import Ranges
from services.learners.study import Study


@dataclass(frozen=True)
class Fit:
    output: Floats
    """For the held-out subjects."""
    inputs: tuple[str, ...]
    cutoff: float | None
    fitted: Callable[[], Fitted]
    """Called for the whole study's fit only."""


Learner = Callable[[Ints, Ints], Fit]
"""Takes the training and the held-out subjects."""


def learner_for(study: Study, settings: Evaluation, progress: Progress) -> Learner:
    match model := settings.model:
        case LassoModel():
            return partial(_lasso, study, LassoFitter(study, model, progress))
        case BoostingModel():
            return partial(_boosting, study, model, settings.seed, progress)
        case SuppliedModel():
            return partial(_supplied, study, model)


def _lasso(study: Study, fitter: LassoFitter, train: Ints, test: Ints) -> Fit:
    fit = fitter.fit(train)
    columns, used = [study.predictors[index] for index in fit.used], fit.used
    return Fit(
        fit.risk[test],
        tuple(column.name for column in columns),
        _prevalence(study, train),
        lambda: FittedLasso(lasso=fitter.whole(), ranges=Ranges.of(study.values[:, used], columns)),
    )


def _boosting(study: Study, model: BoostingModel, seed: int, progress: Progress, train: Ints, test: Ints) -> Fit:
    booster = fit_booster(
        study.values if len(train) == len(study) else study.values[train],
        study.predictors,
        study.outcome[train],
        model,
        objective="binary" if study.binary else "regression",
        seed=seed,
        progress=progress,
    )
    inputs = tuple(study.predictors[index].name for index in booster.used)
    output = booster.predict(study.values[test])
    return Fit(output, inputs, _prevalence(study, train), partial(FittedBoosting, booster=booster))


def _supplied(study: Study, model: SuppliedModel, train: Ints, test: Ints) -> Fit:
    assert study.supplied is not None
    if not study.binary:
        fitted, cutoff = FittedSupplied(holds="number"), None
    elif model.cutoff is None:
        fitted, cutoff = FittedSupplied(holds="label"), 0.5
    else:
        fitted, cutoff = FittedSupplied(holds="probability"), model.cutoff
    return Fit(study.supplied[test], (model.column,), cutoff, lambda: fitted)


def _prevalence(study: Study, train: Ints) -> float | None:
    return float(np.mean(study.outcome[train])) if study.binary else None
