"""Sums of squares and products, and least squares on them."""

from collections.abc import Iterator, Sequence

import numpy as np

from services.autoreg.design import Design
from services.autoreg.formula import Formula, Link, Product
from services.autoreg.training import Training
from services.core.progress import Progress
from services.core.shapes import Floats

CELLS_A_BLOCK = 4_000_000
JITTER = 1e-9
"""Added to the diagonal of a correlation matrix, so that columns that repeat each other share their effect."""


def blocks(training: Training, products: Sequence[Product], progress: Progress) -> Iterator[tuple[slice, Floats]]:
    """The design for a few subjects at a time, so that memory does not grow with subjects times products."""
    design, step = Design(training.inputs, products), max(CELLS_A_BLOCK // max(len(products), 1), 1)
    for start in range(0, len(training), step):
        progress.update(start / len(training))
        yield slice(start, start + step), design(training.values[start : start + step])


def solve(gram: Floats, moments: Floats) -> Floats:
    """Least-squares coefficients from centred sums of squares and products, whatever the columns' units."""
    spread = np.sqrt(np.maximum(np.diag(gram), 0.0))
    scale = np.divide(1.0, spread, out=np.zeros(len(spread)), where=spread > 0)
    return scale * np.linalg.solve(gram * scale * scale[:, None] + JITTER * np.eye(len(gram)), scale * moments)


def least_squares(training: Training, products: Sequence[Product], link: Link, progress: Progress) -> Formula:
    target = link.to_sum(training.outcome.clip(*link.limits))
    first = Design(training.inputs, products)(training.values[:1])
    gram, moments, sums = np.zeros((len(products),) * 2), np.zeros(len(products)), np.zeros(len(products))
    for subjects, block in blocks(training, products, progress):
        block -= first
        gram += block @ block.T
        moments += block @ (target[subjects] - target.mean())
        sums += block.sum(axis=1)
    means = sums / len(training)
    coefficients = solve(gram - np.outer(sums, means), moments)
    return training.formula(products, coefficients, target.mean() - coefficients @ (means + first[:, 0]), link)
