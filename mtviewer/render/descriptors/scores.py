"""Charts of how well the methods do."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from mtviewer.descriptors.model import METHODS
from mtviewer.render.chart import Chart, Marks
from mtviewer.render.descriptors.style import (
    METHOD_COLOURS,
    label_measure,
    short,
)
from mtviewer.render.theme import MODEL_COLOURS, Theme
from mtviewer.studies.descriptors import report
from mtviewer.studies.descriptors.calibration import CalibrationCurve
from mtviewer.studies.descriptors.fusion import BLENDS, Blending
from mtviewer.studies.descriptors.study import DescriptorStudy

_MOST_NAMED_CLASSES, _MOST_DOTS = 8, 2000


def score_chart(study: DescriptorStudy) -> Chart | None:
    if not study.scores:
        return None
    intervals = [study.scores[method].main for method in METHODS]

    def draw(figure: Figure, theme: Theme) -> None:
        axes = figure.subplots()
        for row, (method, interval) in enumerate(zip(METHODS, intervals, strict=True)):
            colour = theme.colour(METHOD_COLOURS[method])
            axes.plot([interval.low, interval.high], [row, row], color=colour, lw=5, alpha=0.4)
            axes.plot(interval.mean, row, "o", color=colour, ms=8)
            text = report.measure_text(study, interval.mean)
            axes.annotate(text, (interval.mean, row), (0, 7), textcoords="offset points", ha="center")
        shares = np.bincount(study.truth[study.scored]) / len(study.scored) if len(study.model.names) else [0]
        axes.axvline(max(shares), color=theme.muted, ls=":", lw=1)
        axes.annotate(
            "always the mean" if study.is_regression else "always the commonest class",
            (max(shares), 3.55),
            (4, 2),
            textcoords="offset points",
            color=theme.muted,
            size=8,
        )
        axes.set_yticks(range(len(METHODS)), [method.capitalize() for method in METHODS])
        axes.set_ylim(3.6, -0.7)
        label_measure(axes.xaxis, study)

    return Chart(f"{len(study.scored):,} target samples, with 95% intervals", draw, *report.score_rows(study))


def error_chart(study: DescriptorStudy) -> Chart | None:
    """Confusion matrices, or predicted against true values."""
    if not study.scores:
        return None
    return _predicted_chart(study) if study.is_regression else _confusion_chart(study)


def _confusion_chart(study: DescriptorStudy) -> Chart:
    names, count = study.model.names, len(study.model.names)
    tables = {method: np.asarray(score.confusion) for method, score in study.scores.items()}
    truths, guesses = np.divmod(np.arange(count**2), count)

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        marks = []
        for axes, (method, table) in zip(figure.subplots(1, 4, sharey=True), tables.items(), strict=True):
            shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
            ramp = LinearSegmentedColormap.from_list(
                "", [theme.surface, theme.colour(METHOD_COLOURS[method])]
            )
            axes.imshow(shares, cmap=ramp, vmin=0, vmax=1, aspect="auto")
            ticks = [short(name, 9) for name in names] if count <= _MOST_NAMED_CLASSES else []
            axes.set_xticks(range(len(ticks)), ticks, rotation=0 if count < 4 else 35)
            axes.set_yticks(range(len(ticks)), ticks)
            axes.set(
                title=method.capitalize(), xlabel="Predicted", ylabel="True" if method == METHODS[0] else ""
            )
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
            for truth, guess in zip(truths, guesses, strict=True) if ticks else ():
                colour = theme.background if shares[truth, guess] > 0.7 else theme.text
                axes.text(guess, truth, f"{table[truth, guess]:,}", ha="center", va="center", color=colour)

            def label(cell: int, table: np.ndarray = table) -> str:
                return f"{names[truths[cell]]} taken for {names[guesses[cell]]}: {table.flat[cell]:,}"

            marks.append(Marks(axes, guesses, truths, label))
        return marks

    rows = [
        [method, names[t], names[g], table[t, g]]
        for method, table in tables.items()
        for t, g in np.argwhere(table)
    ]
    return Chart("Confusion matrices", draw, ["method", "true", "predicted", "count"], rows)


def _predicted_chart(study: DescriptorStudy) -> Chart:
    shown = study.scored[:: -(-len(study.scored) // _MOST_DOTS)]
    truth = study.truth[shown]

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        marks = []
        for axes, method in zip(figure.subplots(1, 4, sharex=True, sharey=True), METHODS, strict=True):
            predicted = study.predictions[method][shown]
            axes.axline((truth[0], truth[0]), slope=1, color=theme.muted, lw=1)
            axes.scatter(
                truth, predicted, s=12, color=theme.colour(METHOD_COLOURS[method]), alpha=0.7, linewidths=0
            )
            title = f"{method.capitalize()}, R² {report.measure_text(study, study.scores[method].main.mean)}"
            axes.set(title=title, xlabel="True", ylabel="Predicted" if method == METHODS[0] else "")
            marks.append(Marks(axes, truth, predicted, lambda index: str(study.target.names[shown[index]])))
        return marks

    rows = np.column_stack([truth, *(study.predictions[method][shown] for method in METHODS)]).tolist()
    return Chart("Predicted against true", draw, ["true", *METHODS], rows)


def calibration_chart(study: DescriptorStudy, curve: CalibrationCurve) -> Chart:
    places = np.arange(len(curve.counts))

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes, marks = figure.subplots(), []
        for method, values in curve.values.items():
            colour, means = theme.colour(METHOD_COLOURS[method]), values.mean(axis=0)
            axes.fill_between(places, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.13, lw=0)
            axes.plot(places, means, "o-", color=colour, ms=4, label=method.capitalize())
            texts = [f"{method.capitalize()}: {report.measure_text(study, mean)}" for mean in means]
            marks.append(Marks(axes, places, means, texts.__getitem__))
        axes.set_xticks(places, list(map(str, curve.counts)))
        axes.set_xlabel("Target labels" if study.is_regression else "Target labels for each class")
        label_measure(axes.yaxis, study)
        figure.legend(loc="outside right center")
        return marks

    return Chart(
        f"Calibration: mean and range of {len(curve.values['none'])} draws",
        draw,
        *report.calibration_rows(curve),
    )


def fusion_chart(blending: Blending, blend: float, likelihood: float) -> Chart:
    """Its marks are named "blend", and index `BLENDS`."""
    values = blending.likelihoods

    def end(name: str, value: float) -> str:
        """These often lie far below the chart, so their values are written out."""
        return f"{name}: {value:,.1f}".replace("-", "−")

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes, colour = figure.subplots(), theme.colour(MODEL_COLOURS["blended"])
        axes.plot(BLENDS, values, color=colour, label="Blended")
        axes.plot(blend, likelihood, "o", color=colour, ms=8, mec=theme.background)
        axes.axvline(blending.chosen, color=theme.muted, ls=":", lw=1, label="Cross-validated λ")
        source = end("Source, not transported", blending.untransported)
        axes.axhline(
            blending.untransported, color=theme.colour(MODEL_COLOURS["source"]), ls="--", lw=1.2, label=source
        )
        # A singular end would flatten the part of the curve that matters.
        reach = min(np.ptp(values), 8 * (values.max() - np.quantile(values, 0.25))) or 1.0
        axes.set_ylim(values.max() - 1.1 * reach, values.max() + 0.1 * reach)
        axes.set_xticks(
            [0, 0.5, 1], [end("0\nTarget only", values[0]), "λ = 0.5", end("1\nTransported", values[-1])]
        )
        axes.set_ylabel("Mean log density")
        axes.yaxis.grid(True)
        wide = figure.get_figwidth() > 2.5 * figure.get_figheight()
        figure.legend(loc="outside right center" if wide else "outside lower center", ncols=1 if wide else 3)
        return [Marks(axes, BLENDS, values, lambda i: f"λ = {BLENDS[i]:.2f}: {values[i]:,.2f}", "blend")]

    return Chart(
        f"Likelihood of {len(blending.held):,} held-out target samples", draw, *report.fusion_rows(blending)
    )
