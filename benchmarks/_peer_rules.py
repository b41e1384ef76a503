"""One peer's rules for a model's errors. It runs in the peers' own environment, as pysubgroup needs NumPy 1.

    python _peer_rules.py PEER FOLDER

FOLDER holds `study.csv` (predictors and `right`) and `unseen.csv`. The time and each rule's unseen subjects go to
`found.npz`. Each peer gets 15 rules a side of at most 4 conditions and at least 30 subjects, on 5 bins a number.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

RULES, DEPTH, SUPPORT, BINS = 15, 4, 30, 5
MEMORY = 12 * 2**30


def pysubgroup(predictors, target, unseen):
    import pysubgroup as ps

    task = ps.SubgroupDiscoveryTask(
        predictors.assign(target=target),
        ps.BinaryTarget("target", True),
        ps.create_selectors(predictors, nbins=BINS, intervals_only=False),
        result_set_size=RULES,
        depth=DEPTH,
        qf=ps.StandardQF(0.5),
        constraints=[ps.MinSupportConstraint(SUPPORT)],
    )
    return [result[1].covers(unseen) for result in ps.BeamSearch().execute(task).results]


def sliceline(predictors, target, unseen):
    from sliceline.slicefinder import Slicefinder

    def binned(frame):
        columns = {}
        for name, known in predictors.items():
            if known.dtype.kind in "if" and known.nunique() > BINS:
                cuts = np.unique(known.quantile(np.arange(1, BINS) / BINS))
                columns[name] = np.where(frame[name].isna(), -1, cuts.searchsorted(frame[name]))
            else:
                columns[name] = pd.Index(known.dropna().unique()).get_indexer(frame[name])
        return pd.DataFrame(columns).to_numpy()

    finder = Slicefinder(alpha=0.95, k=RULES, max_l=DEPTH, min_sup=SUPPORT, verbose=False)
    finder.fit(binned(predictors), target.astype(float))
    bins = binned(unseen)
    return [
        np.all([bins[:, column] == value for column, value in enumerate(rule) if value is not None], axis=0)
        for rule in finder.top_slices_[:RULES]
    ]


def main():
    find, folder = {"pysubgroup": pysubgroup, "sliceline": sliceline}[sys.argv[1]], Path(sys.argv[2])
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    study, unseen = (
        pd.read_csv(folder / f"{name}.csv", keep_default_na=False, na_values=[""]) for name in ("study", "unseen")
    )
    study, unseen = (frame.astype(dict.fromkeys(frame.select_dtypes("str"), object)) for frame in (study, unseen))
    right = study.pop("right").to_numpy(bool)
    find(study.iloc[:300, :3], right[:300], unseen)  # imports and compiles
    start = time.perf_counter()
    easy, difficult = find(study, right, unseen), find(study, ~right, unseen)
    np.savez(folder / "found.npz", seconds=time.perf_counter() - start, easy=easy, difficult=difficult)


if __name__ == "__main__":
    main()
