"""The report of an AutoReg model."""

from services.autoreg.formula import Level
from services.autoreg.model import Curve, Model
from services.autoreg.notation import Notation
from services.core.provenance import Provenance
from services.reports import model_plots
from services.reports.page import fill
from services.reports.wording import isolated

LOSSES = {"rmse": "RMSE", "rmse_over_r2": "RMSE / R²"}


class _Printed(Notation):
    def variable(self, column: str) -> str:
        return isolated(super().variable(column))

    def level(self, level: Level) -> str:
        return isolated(super().level(level))


def render(model_id: str, model: Model, provenance: Provenance) -> str:
    summary, figures, formula, notation = model.summary, model.figures, model.formula, _Printed()
    loss, span = LOSSES[provenance.settings["loss"]], _span(figures.curves)
    stages = tuple((stage.name.capitalize(), stage.loss) for stage in summary.stages if stage.loss is not None)
    by_width = sorted(figures.bins, key=lambda own: own.interval[1] - own.interval[0])
    return fill(
        "model/report.html",
        result_id=model_id,
        provenance=provenance,
        study=summary.study,
        summary=summary,
        bins=figures.bins,
        precision=(by_width[0], by_width[-1]) if by_width else None,
        link=notation.outcome(formula.link, "sum"),
        intercept=notation.number(formula.intercept),
        addends={term.name: notation.addends(term) for term in formula.terms},
        loss=loss,
        span=span,
        curves=[(own, model_plots.curve(own.points, span) if own.type == "number" else None) for own in figures.curves],
        observed=model_plots.observed(figures.bins) if figures.bins else None,
        losses=model_plots.losses(stages, summary.black_box.loss, loss) if stages else None,
    )


def _span(curves: tuple[Curve, ...]) -> tuple[float, float]:
    """One scale for all the curves, so that a steeper one matters more."""
    heights = [height for curve in curves for point in curve.points for height in (point.formula, point.black_box)]
    low, high = min(heights, default=0), max(heights, default=0)
    room = 0.06 * ((high - low) or abs(high) or 1)
    return low - room, high + room
