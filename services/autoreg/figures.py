"""What a report draws, binned so that it shows no subject's values."""

import numpy as np

from services.autoreg.accuracy import margin_of_mean
from services.autoreg.black_box import BlackBox, partial_dependence, some
from services.autoreg.formula import Formula
from services.autoreg.model import SMALLEST_CELL, Bin, Curve, CurvePoint
from services.autoreg.predictor import Predictor
from services.core.progress import Progress
from services.core.shapes import Floats, Ints
from services.learners.study import Study
from services.tables.table import Column

CURVE_POINTS, BINS, BACKGROUND = 24, 10, 60


def curves(formula: Formula, black_box: BlackBox, study: Study, seed: int, progress: Progress) -> tuple[Curve, ...]:
    place = {column.name: index for index, column in enumerate(study.predictors)}
    shown = dict.fromkeys(place[name] for term in formula.terms for name in term.columns)
    cells = {index: _cells(study.predictors[index], study.values[:, index]) for index in shown}
    grids = {index: np.array([point for point, _ in own]) for index, own in cells.items()}
    background = study.values[some(len(study), BACKGROUND, seed)]
    point = Predictor(formula).bind(study.predictors)
    ours = partial_dependence(lambda values, _: point(values), background, grids, progress.part(0, 0.2))
    theirs = partial_dependence(black_box.predict, background, grids, progress.part(0.2, 1))
    drawn = []
    for index, own in cells.items():
        column = study.predictors[index]
        points = tuple(
            CurvePoint(value=_shown(column, point), subjects=subjects, formula=one, black_box=other)
            for (point, subjects), one, other in zip(own, ours[index], theirs[index], strict=True)
        )
        terms = tuple(term.name for term in formula.terms if column.name in term.columns)
        kind = "category" if column.type == "category" else "number"
        drawn.append(Curve(column=column.name, title=column.title, type=kind, terms=terms, points=points))
    return tuple(curve for curve in drawn if curve.points)


def _cells(column: Column, values: Floats) -> list[tuple[float, int]]:
    """The points of a curve, each with the number of subjects that it stands for."""
    known = values[~np.isnan(values)]
    if column.type == "category":
        codes, counts = np.unique(known, return_counts=True)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:CURVE_POINTS])
        cells = list(zip(codes[commonest].tolist(), counts[commonest].tolist(), strict=True))
    else:
        cells = [(float(known[own].mean()), len(own)) for own in _bins(known, CURVE_POINTS)]
    return [cell for cell in [*cells, (np.nan, len(values) - len(known))] if cell[1] >= SMALLEST_CELL]


def _shown(column: Column, point: float) -> float | str | None:
    return None if np.isnan(point) else column.levels[int(point)] if column.type == "category" else point


def _bins(values: Floats, most: int) -> list[Ints]:
    """About equally many subjects in each, never too few, and equal values in the same one."""
    order = np.argsort(values, kind="stable")
    ranked, size = values[order], max(len(values) // most, SMALLEST_CELL)
    if len(np.unique(ranked)) <= most:
        size = SMALLEST_CELL
    ends = [0]
    while ends[-1] + size <= len(values):
        ends.append(int(np.searchsorted(ranked, ranked[ends[-1] + size - 1], "right")))
    return np.split(order, ends[1:-1]) if len(ends) > 1 else []


def observed_bins(predicted: Floats, low: Floats, high: Floats, held_out: Study) -> tuple[Bin, ...]:
    bins = []
    for own in _bins(predicted, BINS):
        observed = held_out.outcome[own]
        margin = margin_of_mean(observed, None if held_out.groups is None else held_out.groups[own])
        bins.append(
            Bin(
                subjects=len(own),
                predicted=predicted[own].mean(),
                observed=observed.mean(),
                observed_interval=(observed.mean() - margin, observed.mean() + margin),
                interval=(low[own].mean(), high[own].mean()),
                coverage=np.mean((low[own] <= observed) & (observed <= high[own])),
            )
        )
    return tuple(bins)
