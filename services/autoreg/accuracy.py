"""How close predictions are, in the outcome's own units."""

import numpy as np
from scipy import special

from services.autoreg.model import Accuracy
from services.autoreg.settings import Loss
from services.core.shapes import Floats, Ints


def loss_of(predicted: Floats, observed: Floats, loss: Loss) -> float:
    rmse = float(np.sqrt(np.mean((observed - predicted) ** 2)))
    if loss == "rmse":
        return rmse
    explained = _explained(predicted, observed)
    return rmse / explained if explained else np.inf


def _explained(predicted: Floats, observed: Floats) -> float:
    """Never negative, so that dividing by it cannot make the worst model win."""
    total = observed.var()
    return float(np.mean((predicted - observed.mean()) ** 2) / total) if total else 0.0


def accuracy_of(predicted: Floats, observed: Floats, loss: Loss) -> Accuracy:
    rmse, own, total = loss_of(predicted, observed, "rmse"), loss_of(predicted, observed, loss), observed.var()
    return Accuracy(
        rmse=rmse,
        mae=np.abs(observed - predicted).mean(),
        r2=1 - rmse**2 / total if total else 0.0,
        explained=_explained(predicted, observed),
        loss=own if np.isfinite(own) else None,
    )


def margin_of_mean(values: Floats, groups: Ints | None) -> float:
    """Half the width of the mean's 95% interval. One person's rows count as one observation."""
    sums = values - values.mean()
    if groups is not None:
        sums = np.bincount(np.unique(groups, return_inverse=True)[1], sums)
    freedom = max(len(sums) - 1, 1)
    return float(special.stdtrit(freedom, 0.975) * np.sqrt(sums @ sums * len(sums) / freedom) / len(values))


def rmse_interval(predicted: Floats, observed: Floats, groups: Ints | None) -> tuple[float, float]:
    """Symmetric on the log scale, since squared errors are skewed."""
    squares = (observed - predicted) ** 2
    mean = squares.mean()
    stretch = np.exp(margin_of_mean(squares, groups) / mean / 2) if mean else 1.0
    return float(np.sqrt(mean) / stretch), float(np.sqrt(mean) * stretch)
