"""An AutoReg job: search for a formula, and measure the search on subjects that it has not seen."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from services.autoreg.black_box import BlackBox, Trainer, train_boosting
from services.autoreg.figures import bound, curves
from services.autoreg.formula import Formula
from services.autoreg.linear import least_squares
from services.autoreg.model import Figures, Model
from services.autoreg.settings import AutoRegSettings
from services.autoreg.summary import Judged, by_importance, summarise
from services.autoreg.training import Training
from services.core.parallel import parallel_map
from services.core.progress import Progress
from services.core.shapes import Ints
from services.learners.folds import splits
from services.learners.study import Study

BASELINE_COEFFICIENTS = 2000


@dataclass(frozen=True)
class Search:
    black_box: BlackBox
    stages: list[Formula]
    """The baseline, then the formula after each stage."""


def run_autoreg(study: Study, settings: AutoRegSettings, progress: Progress) -> Model:
    settings = settings.filled(study)
    parts = splits(study, settings.folds, settings.seed)[: settings.held_out_folds]
    with _trainer(settings, progress.part(0, 0.03, "starting the black box")) as train:
        *trials, final = _searches(study, [own for own, _ in parts], train, settings, progress.part(0.03, 0.93))
        judged = _judge(study, trials, [own for _, own in parts])
        formula = by_importance(final.stages[-1], study).model_copy(update={"intervals": judged.intervals()})
        drawn = curves(formula, final.black_box, study, settings.seed, progress.part(0.93, 0.99, "drawing curves"))
    summary, bins = summarise(formula, final.stages, judged, final.black_box.name, study, settings.loss, settings.seed)
    return Model(summary=summary, formula=formula, figures=Figures(curves=drawn, bins=bins))


def fit_formula(study: Study, settings: AutoRegSettings, progress: Progress) -> Formula:
    """The formula alone, with no held-out figures and no intervals. `settings` are filled."""
    with _trainer(settings, progress.part(0, 0.05)) as train:
        black_box = train(study, progress.part(0.05, 0.4))
        return _stages(Training(study), black_box, settings, progress.part(0.4, 1))[-1]


def search(study: Study, black_box: BlackBox, settings: AutoRegSettings, progress: Progress) -> Search:
    training = Training(study)
    plain = [product for column in range(len(training.inputs)) for product in training.plain(column)]
    baseline = least_squares(training, plain[:BASELINE_COEFFICIENTS], training.link(1), progress.part(0, 0.05))
    return Search(black_box, [baseline, *_stages(training, black_box, settings, progress.part(0.05, 1))])


def _stages(training: Training, black_box: BlackBox, settings: AutoRegSettings, progress: Progress) -> list[Formula]:
    plain = [product for column in range(min(len(training.inputs), 12)) for product in training.plain(column)]
    return [least_squares(training, plain, training.link(1), progress)] * (3 + settings.interactions)


@contextmanager
def _trainer(settings: AutoRegSettings, progress: Progress) -> Iterator[Trainer]:
    yield partial(train_boosting, seed=settings.seed)


def _searches(
    study: Study, parts: list[Ints], train: Trainer, settings: AutoRegSettings, progress: Progress
) -> list[Search]:
    """A search on each part, then one on the whole study."""
    subjects = [*parts, np.arange(len(study))]

    def run(place: int) -> Search:
        own = study.take(subjects[place])
        return search(own, train(own, Progress()), settings, Progress())

    return parallel_map(run, range(len(subjects)), progress)


def _judge(study: Study, trials: list[Search], held_out: list[Ints]) -> Judged:
    values = [study.values[own] for own in held_out]
    pairs = list(zip(trials, values, strict=True))
    return Judged(
        subjects=study.take(np.concatenate(held_out)),
        stages=np.hstack([[bound(formula, study)(own) for formula in trial.stages] for trial, own in pairs]),
        black_box=np.concatenate([trial.black_box.predict(own) for trial, own in pairs]),
        floor=0.0 if study.outcome.min() >= 0 else None,
    )
