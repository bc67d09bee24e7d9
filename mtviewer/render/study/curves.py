"""The charts that compare the five models: learning curves, quality, and the fit to vertices."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from mtviewer.arrays import Array
from mtviewer.render.chart import Chart, Marks, plain_log_ticks
from mtviewer.render.theme import MODEL_COLOURS, Theme
from mtviewer.shapes.wording import counted
from mtviewer.stats.curves import ladder
from mtviewer.studies.shapes.analyses import report
from mtviewer.studies.shapes.analyses.borrowing import USUAL_SIZE, LearningCurves
from mtviewer.studies.shapes.analyses.quality import Quality
from mtviewer.studies.shapes.settings import MODEL_TITLES, ModelName, Space

_Lines = Mapping[ModelName, tuple[Array, Array]]


def _count_axis(axis: Axis, ticks: list[int]) -> None:
    """A tick too close to the next gives way, as 100 does to 116."""
    least = (ticks[-1] / ticks[0]) ** 0.06 if ticks else 1
    axis.set_ticks([tick for tick, later in pairwise([*ticks, np.inf]) if later >= least * tick])
    axis.set_major_formatter("{x:,.0f}")
    axis.set_ticks([], minor=True)


def _plot_models(
    axes: Axes, lines: _Lines, theme: Theme, noun: str, style: str, log: bool = True
) -> list[Marks]:
    def label(name: ModelName, index: int) -> str:
        counts, values = lines[name]
        return f"{MODEL_TITLES[name]}, {counted(int(counts[index]), noun)}: {values[index]:.3g}"

    for name, (counts, values) in lines.items():
        # Source is dashed and on top, for it often lies exactly on Transported.
        own: dict[str, Any] = {"ls": "--", "zorder": 3, "lw": 1.4} if name == "source" else {}
        marker = "o" if len(counts) == 1 else style
        axes.plot(
            counts,
            values,
            marker=marker,
            ms=4,
            color=theme.colour(MODEL_COLOURS[name]),
            label=MODEL_TITLES[name],
            **own,
        )
    if not any(len(counts) for counts, _ in lines.values()):
        return []
    axes.set_xscale("log")
    everything = np.concatenate([values for _, values in lines.values()])
    if log and 0 < 5 * everything.min() < everything.max():
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis)
        low, high = axes.get_ylim()
        if high / low < 1000:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_minor_formatter("")
    axes.grid(axis="y")
    return [Marks(axes, *line, partial(label, name), name) for name, line in lines.items()]


def learning_chart(curves: LearningCurves, units: str, size: int = USUAL_SIZE) -> Chart:
    """An arrow leads from Fused with `size` subjects to where Target only matches it."""
    lines = {name: (curves.sizes[: len(each)], each) for name, each in curves.errors.items()}
    size, match, level = curves.nearest_size(size), curves.equivalent(size), curves.fused_error(size)

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes = figure.add_subplot()
        marks = _plot_models(axes, lines, theme, "subject", "o")
        _count_axis(axes.xaxis, curves.sizes.tolist())
        if curves.own < len(curves.sizes):
            left, right = axes.get_xlim()
            axes.axvspan(curves.whole, right, color=theme.surface, zorder=0)
            place = axes.get_xaxis_transform()
            caption = "with lent \ntest subjects "
            axes.text(right, 0.98, caption, color=theme.muted, ha="right", va="top", transform=place)
            axes.set_xlim(left, right)
        if match.subjects > size:
            arrow = {"arrowstyle": "->", "color": theme.text, "lw": 1.1, "shrinkA": 4, "shrinkB": 0}
            axes.annotate("", (match.subjects, level), (size, level), arrowprops=arrow)
            axes.annotate(
                str(match).replace("than ", "than\n"),
                (match.subjects, level),
                (-2, -5),
                textcoords="offset points",
                ha="right",
                va="top",
                weight="bold",
            )
        axes.set(
            xlabel="Target subjects",
            ylabel="MSGE" if curves.quantity == "msge" else f"Vertex error ({units})",
        )
        figure.legend(loc="outside upper center", ncols=len(lines))
        return marks

    return Chart("", draw, *report.curve_table(curves))


def quality_chart(quality: Quality, space: Space, units: str) -> Chart:
    distance = "MSGE, to first order" if space == "lie-bodies" else f"Mean squared distance ({units}²)"
    measures = {
        "compactness": "Share of its variance (%)",
        "generalisation": distance,
        "specificity": distance,
    }
    most = max(int(each.modes.max(initial=1)) for each in quality.curves.values())

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        marks, panels = [], figure.subplots(1, len(measures))
        for axes, (measure, label) in zip(panels, measures.items(), strict=True):
            factor = 100 if measure == "compactness" else 1
            lines = {
                name: (each.modes, factor * getattr(each, measure)) for name, each in quality.curves.items()
            }
            marks += _plot_models(axes, lines, theme, "mode", "", log=measure != "compactness")
            _count_axis(
                axes.xaxis, [tick for tick in ladder(0, most + 1)[:-1] if most < 50 or str(tick)[0] == "1"]
            )
            axes.set(title=measure.capitalize(), xlabel="Modes", ylabel=label)
        figure.legend(
            *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(quality.curves)
        )
        return marks

    return Chart("", draw, *report.quality_table(quality))


def angles_chart(quality: Quality) -> Chart:
    numbers = np.arange(1, len(quality.angles) + 1)
    lines = {
        "With all modes": quality.angles,
        f"With {counted(len(numbers), 'mode')} each": quality.equal_angles,
    }

    def label(title: str, index: int) -> str:
        return f"{title}, direction {index + 1}: {lines[title][index]:.1f}°"

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes = figure.add_subplot()
        for (title, angles), colour in zip(lines.items(), ("accent", "muted"), strict=True):
            axes.plot(
                numbers, angles, "o-", ms=3, lw=1.2, color=theme.colour(colour), label=title, clip_on=False
            )
        axes.set(
            xlabel="Direction, the best shared first",
            ylabel="Angle (°)",
            ylim=(0, 90),
            yticks=(0, 30, 60, 90),
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y")
        axes.legend(loc="upper left")
        return [Marks(axes, numbers, angles, partial(label, title)) for title, angles in lines.items()]

    return Chart("Principal angles between Transported and Target only", draw, *report.angle_table(quality))


def fitting_chart(errors: Mapping[str, Mapping[ModelName, float]], units: str) -> Chart:
    """`errors` are the models' vertex errors by each way of finding their coefficients."""
    rows = [(way, MODEL_TITLES[name], value) for way, each in errors.items() for name, value in each.items()]

    def draw(figure: Figure, theme: Theme) -> None:
        axes, width = figure.add_subplot(), 0.86 / len(errors)
        for number, ((way, each), colour) in enumerate(
            zip(errors.items(), ("muted", "accent", "clay"), strict=False)
        ):
            places = np.arange(len(each)) + width * (number - (len(errors) - 1) / 2)
            bars = axes.bar(places, list(each.values()), 0.92 * width, color=theme.colour(colour), label=way)
            axes.bar_label(bars, fmt="{:#.3g}", padding=2, size=7)
        axes.set_xticks(range(len(MODEL_TITLES)), MODEL_TITLES.values())
        axes.tick_params(axis="x", length=0)
        axes.set_ylabel(f"Vertex error ({units}); lower is better")
        axes.margins(y=0.08)
        axes.grid(axis="y")
        figure.legend(loc="outside upper center", ncols=len(errors))

    return Chart("", draw, ("coefficients", "model", "vertex_error"), rows)
