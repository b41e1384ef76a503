"""Repeated cross-validation: every subject is predicted, once a repeat, by a model that never saw them."""

import threading
from collections.abc import Sequence
from itertools import islice

import numpy as np

from services.core.parallel import parallel_map
from services.core.progress import Progress
from services.core.shapes import Ints
from services.crossval.fitted import FittedModel
from services.crossval.learners import Fit, learner_for
from services.crossval.result import CrossValidation
from services.crossval.settings import Evaluation
from services.crossval.summary import summarise
from services.crossval.tally import Tally
from services.learners.folds import splits
from services.learners.study import Study

BATCH = 2_000_000
"""Repeats run side by side until their folds list about this many subjects."""


def cross_validate(study: Study, settings: Evaluation, progress: Progress) -> CrossValidation:
    """`settings` are those that `Evaluation.filled` gave."""
    repeats, folds = settings.cross_validation.repeats, settings.cross_validation.folds
    assert repeats is not None
    fitter, tally = _Fitter(study, settings, repeats * folds + 1, progress), Tally(study, settings.tolerance)
    seeds = np.random.SeedSequence(settings.seed).generate_state(repeats).tolist()
    at_once, everyone = max(1, BATCH // (len(study) * folds)), np.arange(len(study))
    for start in range(0, repeats, at_once):
        batch = [splits(study, folds, seed) for seed in seeds[start : start + at_once]]
        whole_study = [(everyone, everyone[:0])] if start + at_once >= repeats else []
        fits = iter(fitter.fit_all([split for repeat in batch for split in repeat] + whole_study))
        for repeat in batch:
            tally.add_repeat([(test, fit) for (_, test), fit in zip(repeat, islice(fits, len(repeat)), strict=True)])
    whole = next(fits)
    model = FittedModel(inputs=whole.inputs, cutoff=whole.cutoff, tolerance=settings.tolerance, fitted=whole.fitted())
    return CrossValidation(summarise(study, settings, tally, model), model, tally.output / repeats, tally.right)


class _Fitter:
    """Runs fits and reports the share finished. A fit under way repeats that report, so that it can be cancelled."""

    def __init__(self, study: Study, settings: Evaluation, total: int, progress: Progress) -> None:
        self._total, self._finished, self._progress, self._lock = total, 0, progress, threading.Lock()
        self._pulse = Progress(lambda stage, fraction: self._report(0))
        self._learn = learner_for(study, settings, self._pulse)
        # AutoReg has threads of its own, and H2O's client serves one caller at a time.
        self._side_by_side = settings.model.kind != "autoreg"

    def fit_all(self, folds: Sequence[tuple[Ints, Ints]]) -> list[Fit]:
        return parallel_map(self._fit, folds, self._pulse) if self._side_by_side else list(map(self._fit, folds))

    def _fit(self, fold: tuple[Ints, Ints]) -> Fit:
        fit = self._learn(*fold)
        self._report(1)
        return fit

    def _report(self, newly_finished: int) -> None:
        with self._lock:
            self._finished += newly_finished
            self._progress.update(self._finished / self._total)
