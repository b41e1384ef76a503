"""The plots of a rule set's report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from services.core.shapes import Floats
from services.reports.drawing import panels, plot
from services.reports.palette import COLOURS
from services.rules.categories import Category
from services.rules.disclosure import Cell
from services.rules.figures import Bubble, CalibrationBin, CandidatePlane, Sweep
from services.rules.paper import SIDES, Side

Point = tuple[float, float]

WIDE, HALF = 9.6, 4.6
MARKERS: dict[Category, str] = {"easy": "o", "difficult": "s", "ambiguous": "D", "not_covered": "^"}
REFERENCE: dict[str, Any] = {"color": COLOURS["muted"], "linewidth": 0.8, "linestyle": (0, (3, 3))}
IN_SAMPLE: dict[str, Any] = {"linestyle": (0, (3, 2)), "linewidth": 1, "markerfacecolor": "white"}


def _in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def _span(rates: Sequence[float], least: float = 0.1) -> Point:
    """Wide enough for whole percents to label it."""
    low, high = min(rates), max(rates)
    room = max(least - (high - low), 0.1 * (high - low)) / 2
    return max(min(low - room, 1 - least), 0) - least / 10, min(max(high + room, least), 1) + least / 10


@plot
def calibration(bins: tuple[CalibrationBin, ...]) -> Figure:
    figure, (axes,) = panels(HALF, 4.2)
    stated, found, low, high = np.array([(own.stated, own.found, *own.found_interval) for own in bins]).T
    span = _span([*stated, *low, *high])
    axes.plot(span, span, **REFERENCE)
    axes.vlines(stated, low, high, color=COLOURS["ink"], linewidth=1)
    axes.plot(stated, found, "o", color=COLOURS["ink"], markersize=5)
    axes.set(xlim=span, ylim=span, xlabel="Stated reliability", ylabel="Accuracy found, held-out")
    _in_percent(axes.xaxis, axes.yaxis)
    return figure


@plot
def candidates(
    plane: CandidatePlane, kept: tuple[tuple[Side, Point], ...], overall: Point | None, binary: bool
) -> Figure:
    figure, (axes,) = panels(HALF, 4.2)
    for side in SIDES:
        x, y, rules = np.array([place[1:] for place in plane.places if place[0] == side]).reshape(-1, 3).T
        # Markers of a few sizes are each defined once in the SVG, which keeps it small and quick.
        sizes = np.digitize(rules, [2, 5, 20])
        for size in np.unique(sizes):
            look: dict[str, Any] = {"markersize": 2.6 + 1.1 * size, "alpha": 0.4, "markeredgewidth": 0}
            axes.plot(x[sizes == size], y[sizes == size], MARKERS[side], color=COLOURS[side], **look)
        x, y = np.array([point for own, point in kept if own == side]).reshape(-1, 2).T
        axes.plot(x, y, MARKERS[side], color=COLOURS[side], markersize=5.5, markeredgecolor=COLOURS["ink"], zorder=3)
    if overall:
        axes.plot(*overall, "P", color=COLOURS["ink"], markersize=9, markeredgecolor="white", zorder=4)
    x_label, y_label = ("TPR", "TNR") if binary else ("Share of subjects covered", "Accuracy")
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=x_label, ylabel=f"{y_label}, in-sample")
    _in_percent(axes.xaxis, axes.yaxis)
    return figure


@plot
def subject_map(bubbles: tuple[Bubble, ...]) -> Figure:
    figure, (by_category, by_accuracy) = panels(WIDE, 4, 2, left=0.05, top=0.3, right=0.15)
    room = by_category.bbox.size * 72 / figure.dpi
    x, y, share, accuracy = np.array([(own.x, own.y, own.share, own.accuracy) for own in bubbles]).T
    radius = np.sqrt(share * min(3500 / share.sum(), 700 / share.max()))
    places = _nudged(np.column_stack([x, y]), radius, room)
    scale = ScalarMappable(Normalize(min(accuracy.min(), 0.5), 1), "viridis")
    for category in dict.fromkeys(bubble.category for bubble in bubbles):
        own = np.array([bubble.category == category for bubble in bubbles])
        # Matplotlib's size is the area of the square around a circle.
        marks = *places[own].T, radius[own] ** 2 * (4 if category == "easy" else np.pi)
        by_category.scatter(*marks, color=COLOURS[category], marker=MARKERS[category], edgecolors="white")
        by_accuracy.scatter(*marks, color=scale.to_rgba(accuracy[own]), marker=MARKERS[category], edgecolors="white")
    for bubble, place, size in zip(bubbles, places, radius, strict=True):
        if size > 1.5 + 2.5 * len(bubble.rule):
            by_category.text(*place, bubble.rule, color="white", size=7.5, weight="bold", ha="center", va="center")
    for axes, title in ((by_category, "By category"), (by_accuracy, "By accuracy, in-sample")):
        axes.set(xlim=(0, room[0]), ylim=(0, room[1]), xticks=[], yticks=[], title=title)
        axes.spines[:].set(visible=True, color=COLOURS["line"])
    bar = figure.colorbar(scale, by_accuracy.inset_axes((0.2, -0.055, 0.6, 0.025)), orientation="horizontal")
    bar.outline.set(visible=False)
    _in_percent(bar.ax.xaxis)
    return figure


def _nudged(places: Floats, radius: Floats, room: Floats) -> Floats:
    """Places from 0 to 1, spread over the room and moved until marks no longer hide one another."""
    edge, turns = 1.3 * radius[:, None] + 4, np.arange(len(places))
    # Marks in one place need a direction to part in.
    places = edge.max() + places * (room - 2 * edge.max()) + np.column_stack([np.cos(turns), np.sin(turns)]) / 10
    for _ in range(100):
        apart = places[:, None] - places
        distance = np.hypot(*apart.T).clip(1e-6)
        overlap = (1.15 * (radius[:, None] + radius) - distance).clip(0) / distance
        places = (places + 0.3 * (apart * overlap[..., None]).sum(axis=1)).clip(edge, room - edge)
    return places


@plot
def sweep(moved: Sweep, overall: float | None, binary: bool) -> Figure:
    figure, (shares, accuracy, *rates) = panels(WIDE, 2.7, 2 + binary, left=0.5, top=0.3)
    thresholds = [step.threshold for step in moved.steps]
    bases = [step.held_out for step in moved.steps], [step.in_sample for step in moved.steps]
    names: tuple[Category, ...] = (moved.side, "ambiguous", "not_covered")
    for placements, look in zip(bases, ({}, IN_SAMPLE), strict=True):
        for name in names:
            told = [dict(placement.shares).get(name, np.nan) for placement in placements]
            shares.plot(thresholds, told, marker=MARKERS[name], color=COLOURS[name], markersize=3.5, **look)
    unseen, seen = ([placement.own for placement in placements] for placements in bases)
    limits = _rates(accuracy, thresholds, seen, "accuracy", COLOURS[moved.side], MARKERS[moved.side], **IN_SAMPLE)
    limits += _rates(accuracy, thresholds, unseen, "accuracy", COLOURS[moved.side], MARKERS[moved.side])
    for threshold, cell in zip(thresholds, unseen, strict=True):
        if cell and cell.accuracy:
            accuracy.plot([threshold] * 2, cell.accuracy.interval, color=COLOURS[moved.side], linewidth=0.8)
            limits += cell.accuracy.interval
    if overall is not None:
        accuracy.axhline(overall, **REFERENCE)
        limits.append(overall)
    shares.set(title="Share of subjects", ylim=(-0.03, 1.03))
    accuracy.set(title=f"Accuracy, {moved.side} subjects", ylim=_span(limits or [0, 1]))
    for axes in rates:
        _rates(axes, thresholds, unseen, "tpr", COLOURS["ink"], "^", label="TPR")
        _rates(axes, thresholds, unseen, "tnr", "#009e73", "v", label="TNR")
        _rates(axes, thresholds, unseen, "event_rate", "#e69f00", "o", label="Event rate")
        axes.set(title=f"Held-out rates, {moved.side} subjects", ylim=(-0.03, 1.2))
        axes.legend(loc="upper center", ncols=3, borderaxespad=0, handlelength=1.2, columnspacing=1, handletextpad=0.4)
    for axes in figure.axes:
        if moved.chosen is not None:
            axes.axvline(moved.chosen, ymax=0.86 if axes in rates else 1, color=COLOURS["ink"], linewidth=0.7)
        wording = "at least" if moved.side == "easy" else "at most"
        axes.set(xlim=_span(thresholds, 0.05), xlabel=f"Rules with an in-sample accuracy of {wording}")
        _in_percent(axes.xaxis, axes.yaxis)
    for axes in rates:
        axes.set_yticks([0, 0.5, 1])
    return figure


def _rates(
    axes: Axes, at: Sequence[float], cells: Sequence[Cell | None], name: str, colour: str, marker: str, **look: Any
) -> list[float]:
    """A line through the rates that may be told, and a pale bar for each that has only bounds. Gives the heights."""
    rates = [cell and getattr(cell, name) for cell in cells]
    told = [rate.low if rate and rate.exact else np.nan for rate in rates]
    axes.plot(at, told, color=colour, marker=marker, **look)
    bounds = [(x, rate.low, rate.high) for x, rate in zip(at, rates, strict=True) if rate and not rate.exact]
    axes.vlines(*np.reshape(bounds, (-1, 3)).T, color=colour, alpha=0.25, linewidth=5)
    return [limit for rate in rates if rate for limit in (rate.low, rate.high)]
