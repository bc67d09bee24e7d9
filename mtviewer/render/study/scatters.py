"""The charts with a point for each subject: scores, and predictions of a covariate."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mtviewer.arrays import Array
from mtviewer.render.chart import Chart, Marks
from mtviewer.render.theme import MODEL_COLOURS, Theme
from mtviewer.studies.shapes.analyses import report
from mtviewer.studies.shapes.analyses.covariates import METHOD_TITLES, METHODS, Covariate, as_text
from mtviewer.studies.shapes.analyses.scores import Scores
from mtviewer.studies.shapes.settings import ModelName, Role
from mtviewer.studies.shapes.splits import covariate

# Drawn in this order, so that the few target subjects lie on top.
_ROLES: dict[Role, tuple[str, int, float]] = {
    "source": ("o", 9, 1.0),
    "test": ("s", 5, 0.9),
    "target": ("^", 1, 2.2),
}
_MOST_NAMED = 9


def scores_chart(
    scores: Scores,
    modes: tuple[int, int] = (0, 1),
    colour_by: str | None = None,
    colormap: str = "viridis",
) -> Chart:
    """All cohorts on two modes, counted from 0. Marks are named after their cohort."""
    pca, subjects = scores.study.models[scores.name].pca, scores.study.trial.cohorts
    cohorts = {role: subjects[role].cohort for role in _ROLES if role in subjects}
    places = {role: scores.plane(modes)[role] for role in cohorts}
    values = _one_kind({role: covariate(each, colour_by or "") for role, each in cohorts.items()}, places)

    def label(role: Role, row: int) -> str:
        text = f"{cohorts[role].names[row]} ({role})"
        return (
            f"{text}, {colour_by} {as_text(values[role][row : row + 1])[0] or 'unknown'}" if values else text
        )

    def axis_label(mode: int) -> str:
        if mode >= pca.modes:
            return f"The model has no mode {mode + 1}"
        return f"Mode {mode + 1} (σ), {pca.variances[mode] / pca.total_variance:.1%} of the variance"

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes, keys = figure.add_subplot(), []
        colours, named = _colours(values, colour_by or "", colormap, axes, theme) if values else ({}, {})
        area = float(np.clip(600 / sum(map(len, places.values())) ** 0.5, 5, 30))
        for role, place in places.items():
            marker, colour, growth = _ROLES[role]
            own = theme.colour("muted" if values else colour)
            edge: dict[str, Any] = (
                {"edgecolors": theme.text, "linewidths": 0.5}
                if role == "target"
                else {"linewidths": 0, "alpha": 0.75}
            )
            axes.scatter(
                place[:, 0], place[:, 1], s=area * growth, c=colours.get(role, own), marker=marker, **edge
            )
            keys.append((role.capitalize(), marker, own))
        keys += [(text, "o", colour) for text, colour in named.items()]
        handles = [Line2D([], [], ls="", marker=marker, color=colour) for _, marker, colour in keys]
        # The space keeps a name that starts with an underscore, which a legend would drop.
        titles = [f" {text[:20]}" for text, _, _ in keys]
        figure.legend(handles, titles, loc="outside upper center", ncols=5, handletextpad=0, columnspacing=1)
        axes.axhline(0, color=theme.line, lw=0.8, zorder=0)
        axes.axvline(0, color=theme.line, lw=0.8, zorder=0)
        axes.set(xlabel=axis_label(modes[0]), ylabel=axis_label(modes[1]))
        return [
            Marks(axes, each[:, 0], each[:, 1], partial(label, role), role) for role, each in places.items()
        ]

    rows = [
        [role, subject, *places[role][row].tolist(), *([values[role][row].item()] if values else [])]
        for role, cohort in cohorts.items()
        for row, subject in enumerate(cohort.names)
    ]
    columns = [
        "cohort",
        "subject",
        *(f"mode_{mode + 1}" for mode in modes),
        *([colour_by or ""] if values else []),
    ]
    return Chart("", draw, columns, rows)


def _one_kind(columns: Mapping[Role, Array | None], places: Mapping[Role, Array]) -> dict[Role, Array]:
    """The values of all cohorts as one kind, numbers or text, or nothing if no cohort has any."""
    if all(each is None for each in columns.values()):
        return {}
    filled = {
        role: np.full(len(places[role]), np.nan) if each is None else each for role, each in columns.items()
    }
    numeric = all(each.dtype.kind == "f" for each in filled.values())
    return filled if numeric else {role: as_text(each) for role, each in filled.items()}


def _colours(
    values: Mapping[Role, Array], title: str, colormap: str, axes: Axes, theme: Theme
) -> tuple[dict[Role, Array], dict[str, str]]:
    """Each subject's RGBA, and the colours of the commonest classes. Numbers get a colour bar instead."""
    everyone = np.concatenate(list(values.values()))
    if everyone.dtype.kind == "f":
        known = everyone[np.isfinite(everyone)]
        scale = ScalarMappable(
            Normalize(*(np.quantile(known, (0.01, 0.99)) if len(known) else (0, 1))), colormap
        )
        scale.set_cmap(scale.get_cmap().with_extremes(bad=theme.line))
        axes.figure.colorbar(scale, ax=axes, label=title, aspect=30, pad=0.02).outline.set_visible(False)
        return {role: scale.to_rgba(each) for role, each in values.items()}, {}
    classes, sizes = np.unique(everyone[everyone != ""], return_counts=True)
    common = sorted(classes[np.argsort(-sizes, kind="stable")[:_MOST_NAMED]].tolist())
    named = {text: theme.colour(number) for number, text in enumerate(common)}
    return {
        role: to_rgba_array([named.get(text, theme.line) for text in each]) for role, each in values.items()
    }, named


def prediction_chart(learned: Covariate) -> Chart:
    """Predictions against the truth, without and with transport. Marks are the scored subjects."""
    names = learned.study.trial.scored.cohort.names
    rng = np.random.default_rng(0)
    # Classes are jittered into clouds, and subjects without a true value are spread out in their order.
    jitter = rng.uniform(-0.28, 0.28, (2, len(names))) * bool(learned.classes)
    checked = bool(learned.known.any())
    across = learned.truth + jitter[0] if checked else np.arange(1, len(names) + 1)

    def label(method: ModelName, row: int) -> str:
        predicted, truth = (
            learned.text(learned.predicted[method][row]),
            learned.text(learned.truth[row]),
        )
        return f"{names[row]}: predicted {predicted}, truly {truth}"

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        panels, marks = figure.subplots(1, len(METHODS), sharex=True, sharey=True), []
        for axes, method in zip(panels, METHODS, strict=True):
            up, area = learned.predicted[method] + jitter[1], np.clip(300 / len(names) ** 0.5, 5, 26)
            axes.scatter(
                across, up, s=area, color=theme.colour(MODEL_COLOURS[method]), alpha=0.7, linewidths=0
            )
            axes.set(title=METHOD_TITLES[method], xlabel=f"True {learned.name}" if checked else "Subject")
            marks.append(Marks(axes, across, up, partial(label, method), method))
            if learned.classes:
                ticks, texts = range(len(learned.classes)), [text[:12] for text in learned.classes]
                axes.set_yticks(ticks, texts)
                if checked:
                    axes.set_xticks(ticks, texts, rotation=90 if len(texts) > 3 else 0)
            elif checked:
                middle = float(np.nanmean(learned.truth))
                axes.axline((middle, middle), slope=1, color=theme.text, lw=0.9)
        panels[0].set_ylabel(f"Predicted {learned.name}")
        return marks

    return Chart("", draw, *report.prediction_table([learned]))
