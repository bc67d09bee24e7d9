"""The charts of a shape study."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mtviewer.arrays import Array
from mtviewer.render.chart import Chart, Marks, plain_log_ticks
from mtviewer.render.shapes import Look, study_units
from mtviewer.render.theme import MODEL_COLOURS, Theme
from mtviewer.shapes.wording import counted
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.settings import MODEL_TITLES, MODELS, SPACE_TITLES, ModelName, Variant
from mtviewer.studies.shapes.trial import Key, equal_modes

_MARKERS: dict[Variant, str] = {"equal_modes": "o", "other_space": "D"}
_SPECTRUM: tuple[ModelName, ...] = ("transported", "target")


def variant_title(study: ShapeStudy, variant: Variant) -> str:
    if variant == "equal_modes":
        return f"At {counted(equal_modes(study.models), 'mode')}"
    return SPACE_TITLES[study.settings.space_of(variant)]


def quantity_label(study: ShapeStudy, look: Look) -> str:
    return "MSGE" if look.quantity == "msge" else f"Vertex error ({study_units(study, look)})"


def errors_chart(study: ShapeStudy, look: Look) -> Chart:
    """The five models' mean errors with their intervals, and the baselines as marks on the same rows."""
    quantity = look.quantity
    intervals = {
        ("main", name): study.interval(quantity, ("main", name)) for name in study.known_errors(quantity)
    }
    baselines = {
        variant: variant_title(study, variant) for variant in _MARKERS if study.has((variant, "fused"))
    }
    keys: list[Key] = [(variant, name) for variant in baselines for name in MODELS]
    intervals |= {key: study.interval(quantity, key) for key in keys if study.has(key)}
    titles = {"main": variant_title(study, "main")} | baselines
    rows = [
        (titles[variant], MODEL_TITLES[name], each.mean, max(each.low, 0.0), each.high)
        for (variant, name), each in intervals.items()
    ]

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes = figure.add_subplot()
        places = [MODELS.index(name) for _, name in intervals]
        means = [row[2] for row in rows]
        for place, ((variant, name), each) in zip(places, intervals.items(), strict=True):
            if variant == "main":
                axes.barh(place, each.mean, 0.66, color=theme.colour(MODEL_COLOURS[name]))
                if np.isfinite(each.high):
                    axes.plot([max(each.low, 0), each.high], [place, place], color=theme.text, lw=1.3)
        for variant, title in baselines.items():
            values = [
                intervals[variant, name].mean if (variant, name) in intervals else np.nan for name in MODELS
            ]
            style: dict[str, Any] = {
                "ms": 4.5,
                "mfc": "none",
                "mec": theme.text,
                "mew": 0.9,
                "clip_on": False,
            }
            axes.plot(values, range(len(MODELS)), _MARKERS[variant], label=title, **style)
        if baselines:
            # Inside the axes, its markers would pass for values.
            figure.legend(
                loc="outside upper right",
                ncols=2,
                handletextpad=0,
                borderpad=0.1,
                borderaxespad=0.3,
                columnspacing=1,
            )
        axes.set_yticks(range(len(MODELS)), [MODEL_TITLES[name] for name in MODELS])
        axes.set_ylim(len(MODELS) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axes.grid(axis="x")
        axes.set_xlabel(f"{quantity_label(study, look)}, with 95% intervals; lower is better")
        return [Marks(axes, means, places, lambda i: f"{rows[i][1]} ({rows[i][0]}): {rows[i][2]:.4g}")]

    return Chart("", draw, ("variant", "model", quantity, "low", "high"), rows)


def subjects_chart(study: ShapeStudy, look: Look, subject: int) -> Chart:
    """Each scored subject's error under Fused against that under Target only, with one of them ringed."""
    names = study.trial.scored.cohort.names
    alone, fused = (study.errors["main", name].by_subject[look.quantity] for name in ("target", "fused"))
    label = quantity_label(study, look)

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes = figure.add_subplot()
        size = 4 if len(names) > 200 else 16
        axes.scatter(alone, fused, size, theme.colour(MODEL_COLOURS["fused"]), alpha=0.7, lw=0)
        axes.scatter(alone[subject], fused[subject], 70, "none", edgecolors=theme.text, lw=1.4)
        axes.set(xlim=(0, None), ylim=(0, None), xlabel=f"Target only: {label}", ylabel="Fused")
        axes.axline((0, 0), slope=1, color=theme.muted, lw=1, ls="--", label="no gain")
        axes.locator_params(nbins=4)
        axes.legend(loc="lower right", borderaxespad=0)
        return [Marks(axes, alone, fused, names.__getitem__)]

    return Chart("", draw, ("subject", "target", "fused"), list(zip(names, alone, fused, strict=True)))


def spectrum_chart(study: ShapeStudy, mode: int | None = None) -> Chart:
    """Each mode's share of the variance, with the mode number `mode` (from 0) marked."""
    pcas = {name: study.models[name].pca for name in _SPECTRUM}
    shares = {name: 100 * pca.variances / (pca.total_variance or 1.0) for name, pca in pcas.items()}
    titles = {"transported": "Source and Transported", "target": MODEL_TITLES["target"]}

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes, marks = figure.add_subplot(), []
        for name, values in shares.items():
            numbers = np.arange(1, len(values) + 1)
            axes.plot(
                numbers,
                values,
                "o-",
                ms=3.5,
                lw=1,
                color=theme.colour(MODEL_COLOURS[name]),
                label=titles[name],
            )
            label = partial(_mode_label, titles[name], values)
            marks.append(Marks(axes, numbers, values, label, name))
        if mode is not None:
            axes.axvline(mode + 1, color=theme.text, lw=1, zorder=0)
        most = max(len(values) for values in shares.values())
        if most:
            axes.set_yscale("log")
            plain_log_ticks(axes.yaxis)
        if most > 30:
            axes.set_xscale("log")
            axes.set_xticks([tick for tick in (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000) if tick <= most])
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Mode", ylabel="Variance (%)")
        axes.grid(axis="y")
        axes.legend(loc="lower left", borderaxespad=0.2, bbox_to_anchor=(0.05, 0))
        return marks

    rows = [
        (titles[name], number, variance, share)
        for name, values in shares.items()
        for number, (variance, share) in enumerate(zip(pcas[name].variances, values, strict=True), 1)
    ]
    return Chart("", draw, ("model", "mode", "variance", "percent"), rows)


def _mode_label(title: str, shares: Array, index: int) -> str:
    return f"{title}, mode {index + 1}: {shares[index]:.3g}% of the variance"
