"""Rules chosen together, so that their union holds the subjects for whom the model is expected to do best, or worst."""

from collections.abc import Sequence

import numpy as np

from services.core.progress import Progress
from services.rules.refined.aim import Aim
from services.rules.refined.boxes import EMPTY, Box, Subjects, among, climb, inside
from services.rules.refined.expectation import Expectation

SWEEPS = 8
FRESH_STARTS = 3
KICKS = 2
CONDITION_COST = 1e-4
"""A condition must gain as much as this share of all subjects would, were they as strong as the covered ones."""


def cover(
    expectation: Expectation, starts: Sequence[Box], aim: Aim, rules: int, real: int, seed: int, progress: Progress
) -> list[Box]:
    """Each subject weighs its expected accuracy less a price, and each rule in turn is refitted to what the others leave.

    The price is moved until the rules cover the share wanted, but never below the bar, so they are never padded.
    `real` is the number of real people behind the sample.
    """
    strength, floor = aim.sign * expectation.right, aim.sign * aim.bar
    union = _Union(expectation, starts, aim, rules, aim.settings.min_added / real, np.random.default_rng(seed))
    price = floor
    if aim.share is not None and aim.settings.balance is None:
        price = max(floor, float(np.quantile(strength, 1 - 1.2 * aim.share)))
    best, best_miss = [], np.inf
    for sweep in range(SWEEPS):
        progress.update(sweep / SWEEPS)
        share = union.sweep(strength - price)
        if not share and price == floor:
            break
        miss = 0 if aim.share is None else max(0.1, abs(np.log(max(share, 1e-9) / aim.share)))
        if miss <= best_miss or (price == floor and share < (aim.share or 1)):
            best, best_miss = union.boxes(), miss
        if aim.share is not None:
            stretch = np.clip(aim.share / max(share, 1e-9), 0.7, 1.4) ** 0.7
            worthwhile = max((strength > price).mean(), 0.01) * stretch
            price = max(floor, float(np.quantile(strength, 1 - min(worthwhile, 1))))
    return best


class _Union:
    def __init__(
        self,
        expectation: Expectation,
        starts: Sequence[Box],
        aim: Aim,
        rules: int,
        least_share: float,
        random: np.random.Generator,
    ) -> None:
        self._expectation, self._sample, self._aim, self._random = expectation, expectation.sample, aim, random
        self._times_covered = np.zeros(len(expectation.right), np.int8)
        self._everyone, self._fewest = among(self._times_covered == 0), least_share * len(expectation.right)
        self._starts = [start for start in starts if self._balanced(start)]
        self._slots: list[tuple[Box, Subjects] | None] = [None] * rules

    def boxes(self) -> list[Box]:
        return [held[0] for held in self._slots if held]

    def sweep(self, weights: np.ndarray) -> float:
        """Refits every rule, and gives the share of subjects then covered."""
        if not (weights > 0).any() or not self._starts:
            return 0.0
        penalty = CONDITION_COST * len(weights) * float(weights[weights > 0].mean())
        barren = 0
        for slot, held in enumerate(self._slots):
            if held:
                self._times_covered[held[1]] -= 1
            elif barren >= 2:
                continue
            box = self._best_box(held[0] if held else None, weights, among(self._times_covered == 0), penalty)
            self._slots[slot] = box and (box, inside(self._sample, box, self._everyone, EMPTY))
            if chosen := self._slots[slot]:
                self._times_covered[chosen[1]] += 1
            barren += box is None
        return float((self._times_covered > 0).mean())

    def _best_box(self, held: Box | None, weights: np.ndarray, free: Subjects, penalty: float) -> Box | None:
        fresh = [self._starts[index] for index in self._random.integers(len(self._starts), size=FRESH_STARTS)]
        tries = [(start, EMPTY) for start in fresh]
        if held:
            tries += [(held, kick) for kick in [EMPTY, *self._random.permutation(len(held.axes))[:KICKS].tolist()]]
        found = [climb(self._sample, start, weights, free, penalty, kick) for start, kick in tries]
        if self._aim.settings.balance is not None:
            # Climbing knows nothing of balance, so a rule as it started may be the best that has it.
            found += [
                (start, weights[inside(self._sample, start, free, EMPTY)].sum() - penalty * len(start.axes))
                for start in [*fresh, *([held] if held else [])]
            ]
        for box, gain in sorted(found, key=lambda climbed: -climbed[1]):
            if gain <= 0 or (box.axes == EMPTY).all():
                continue
            if len(inside(self._sample, box, free, EMPTY)) >= self._fewest and self._balanced(box):
                return box
        return None

    def _balanced(self, box: Box) -> bool:
        if self._aim.settings.balance is None:
            return True
        covered, expected = inside(self._sample, box, self._everyone, EMPTY), self._expectation
        sums = (float(chance[covered].sum()) for chance in (expected.right, expected.event, expected.true_positive))
        return self._aim.balanced(len(covered), *sums)
