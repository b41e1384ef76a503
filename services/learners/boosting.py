"""Gradient boosting by LightGBM: repeatable, on one thread, and stored as text."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field

from services.core.errors import CasewiseError
from services.core.progress import Progress
from services.core.shapes import Floats, Record, Settings
from services.tables.table import Column

Objective = Literal["binary", "cross_entropy", "regression"]


class BoostingSettings(Settings):
    trees: int = Field(150, ge=1, le=5000)
    learning_rate: float = Field(0.05, gt=0, le=1)
    leaves: int = Field(8, ge=2, le=256)
    """The most leaves that a tree may have."""
    min_leaf: int = Field(20, ge=1, le=1_000_000)
    """The fewest subjects in a leaf. A small study lowers it to a tenth of its subjects."""
    predictor_share: float = Field(0.5, gt=0, le=1)
    """The share of the predictors that each tree may use."""
    subject_share: float = Field(0.8, ge=0.1, le=1)
    """The share of the subjects that each tree learns from."""
    l2: float = Field(5.0, ge=0, le=1e6)
    """The penalty on the square of a leaf's value."""
    bins: int = Field(63, ge=2, le=1023)
    """A number is cut into at most this many bins."""


class Booster(Record):
    text: str
    """LightGBM's own format."""
    used: tuple[int, ...]
    """The positions of the columns that a tree splits on. The others' values make no difference."""
    fills: tuple[float | None, ...]
    """What stands for a missing value in each column that had none to learn from. LightGBM would take it for zero."""

    def predict(self, values: Floats, *, raw: bool = False) -> Floats:
        """The probability or number. `raw` gives the trees' sum, to which any `init_score` is still to be added."""
        if not len(values):
            return np.empty(0)
        loaded = self._loaded
        return loaded.model.predict(np.where(np.isnan(values), loaded.fills, values), raw_score=raw, num_threads=1)

    @cached_property
    def _loaded(self) -> "_Loaded":
        return _Loaded(self)


class _Loaded:
    def __init__(self, booster: Booster) -> None:
        self.model = _lightgbm().Booster(model_str=booster.text)
        self.fills = np.array(booster.fills, float)


def fit_booster(
    values: Floats,
    columns: Sequence[Column],
    target: Floats,
    settings: BoostingSettings,
    *,
    objective: Objective,
    init_score: Floats | None = None,
    seed: int,
    progress: Progress | None = None,
) -> Booster:
    """`binary` takes a target of 0 and 1, `cross_entropy` one of fractions, and `regression` any number."""
    lightgbm = _lightgbm()
    parameters = {
        "objective": objective,
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.leaves,
        "min_data_in_leaf": min(settings.min_leaf, max(len(target) // 10, 2)),
        "feature_fraction": settings.predictor_share,
        "bagging_fraction": settings.subject_share if len(target) >= 20 else 1.0,
        "bagging_freq": 1,
        "lambda_l2": settings.l2,
        "max_bin": settings.bins,
        "seed": seed % 2**31,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    categories = [index for index, column in enumerate(columns) if column.type == "category"]
    data = lightgbm.Dataset(values, target, init_score=init_score, categorical_feature=categories, params=parameters)
    callbacks = [lambda state: progress.update(state.iteration / settings.trees)] if progress else []
    model = lightgbm.train(parameters, data, settings.trees, callbacks=callbacks, keep_training_booster=True)
    used = np.flatnonzero(model.feature_importance()).tolist()
    fills: list[float | None] = [None] * len(columns)
    for index in set(used) - set(categories):
        if not np.isnan(values[:, index]).any():
            fills[index] = float(np.median(values[:, index]))
    return Booster(text=_without_extremes(model.model_to_string(), len(columns)), used=tuple(used), fills=tuple(fills))


def _without_extremes(text: str, columns: int) -> str:
    """LightGBM notes each column's least and greatest value. Each is one subject's, and prediction needs neither."""
    return re.sub(r"(?m)^feature_infos=.*$", "feature_infos=" + " ".join(["none"] * columns), text, count=1)


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise CasewiseError(
            "Gradient boosting needs the system's OpenMP library, and could not load it. "
            "Install it with `apt-get install libgomp1`, `dnf install libgomp` or `brew install libomp`."
        ) from error
    return lightgbm
