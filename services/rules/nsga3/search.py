"""Independent runs of NSGA-III, and the pool of their rules."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from services.core.parallel import parallel_map
from services.core.progress import Progress
from services.rules.nsga3.encoding import Rule
from services.rules.nsga3.evolution import CompiledRun
from services.rules.nsga3.problem import Problem
from services.rules.nsga3.settings import SearchSettings

WORDS_PER_STAGE = 2 * 10**9
"""A kernel cannot be interrupted, so a run goes in stages that read this many words at most: a second's work or so."""


def search(problem: Problem, settings: SearchSettings, seed: int, progress: Progress) -> list[Rule]:
    """The distinct rules of all the runs' final populations, sorted, less those worst on every objective."""
    if not len(problem.encoding.loci):
        return []
    seeds = np.random.SeedSequence(seed).generate_state(settings.runs, np.uint64).tolist()
    engine = _compiled if settings.engine == "compiled" else _platypus
    return sorted(set(chain.from_iterable(engine(problem, settings, seeds, progress))))


def _compiled(problem: Problem, settings: SearchSettings, seeds: Sequence[int], progress: Progress) -> list[list[Rule]]:
    subjects, generations = problem.subjects, settings.generations
    conditions = 4 + settings.inclusion_probability * len(problem.genes)
    # Sorting and niching cost each child about as much as reading a thousand words.
    words = 1000 + 10 * len(problem.encoding.limits) + (conditions + len(subjects.planes)) * subjects.met.shape[1]
    stride = max(1, int(WORDS_PER_STAGE / (settings.population * words)))
    runs = parallel_map(partial(CompiledRun, problem, settings), seeds, progress.part(0, 0))
    for start in range(0, generations, stride):
        end = min(start + stride, generations)
        stage = partial(CompiledRun.advance, generations=end - start)
        parallel_map(stage, runs, progress.part(start / generations, end / generations))
    return [run.rules() for run in runs]


def _platypus(problem: Problem, settings: SearchSettings, seeds: Sequence[int], progress: Progress) -> list[list[Rule]]:
    """One run after another, since pure Python gains nothing from threads."""
    from services.rules.nsga3.platypus_run import PlatypusRun

    populations = []
    for done, seed in enumerate(seeds):
        run = PlatypusRun(problem, settings, seed)
        for generation in range(1, settings.generations + 1):
            run.advance(1)
            progress.update((done + generation / settings.generations) / len(seeds))
        populations.append(run.rules())
    return populations
