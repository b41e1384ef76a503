"""Fits the lasso to a study and to its folds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from services.core.progress import Progress
from services.core.shapes import Floats, Ints
from services.learners.encoding import Design, Encoding
from services.learners.lasso import CategoryTerm, Lasso, LassoSettings, NumberTerm
from services.learners.lasso_solver import solve
from services.learners.study import Study
from services.tables.table import Column


@dataclass(frozen=True)
class LassoFit:
    risk: Floats
    """Of every subject of the study, trained on or not."""
    used: Ints
    """The positions of the predictors that have a weight."""


class LassoFitter:
    """Fits the whole study at once, and then any part of it, starting from the whole's weights."""

    def __init__(self, study: Study, settings: LassoSettings, progress: Progress) -> None:
        self._study, self._settings, self._progress = study, settings, progress
        self._encoding = Encoding(study.values, study.predictors)
        self._column = self._encoding.column
        self._design = Design(self._encoding, np.arange(len(study)), settings.rare_level)
        self._weights, _ = solve(self._design, study.outcome, settings.c, np.zeros(self._design.width), progress)

    def fit(self, train: Ints) -> LassoFit:
        design = Design(self._encoding, train, self._settings.rare_level)
        weights, scores = solve(design, self._study.outcome, self._settings.c, self._weights, self._progress)
        return LassoFit(expit(scores), self._used(weights))

    def whole(self) -> Lasso:
        """The whole study's model, in the predictors' own units."""
        scaling, weights = self._design.scaling, self._weights
        intercept, numbers, categories = weights[0], [], []
        for index in self._used(weights):
            column, features = self._study.predictors[index], np.flatnonzero(self._column == index)
            if column.type == "category":
                categories.append(self._category_term(column, features))
                continue
            feature, median = features[0], float(np.nanmedian(self._study.values[:, index]))
            coefficient = weights[feature] * scaling.scale[feature]
            intercept += coefficient * (median - scaling.low[feature])
            numbers.append(NumberTerm(column=column.name, median=median, coefficient=coefficient))
        return Lasso(intercept=intercept, numbers=tuple(numbers), categories=tuple(categories))

    def _category_term(self, column: Column, features: Ints) -> CategoryTerm:
        merged = self._design.merged[features]
        *effects, missing, pooled = self._weights[merged].tolist()
        levels = {level: effects[code] for code, level in enumerate(column.levels) if merged[code] == features[code]}
        return CategoryTerm(column=column.name, levels=levels, missing=missing, pooled=pooled)

    def _used(self, weights: Floats) -> Ints:
        return np.unique(self._column[1:][weights[1:] != 0])
