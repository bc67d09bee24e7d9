"""The charts of LSML on images."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from mtviewer.arrays import Array
from mtviewer.render.chart import Chart, Marks, plain_log_ticks
from mtviewer.render.image_boards import BEYOND
from mtviewer.render.theme import Theme
from mtviewer.studies.images.comparison import Trial, Version
from mtviewer.studies.images.compression import CODERS, Outcome
from mtviewer.studies.images.neighbours import EXAMPLES
from mtviewer.studies.images.walks import Learned

_LSML, _PLAIN, _PEER = 0, 9, 1


def map_chart(learned: Learned, position: Array) -> Chart:
    """The training frames by their first two coordinates, or by their one coordinate and their order."""
    places, (low, high) = learned.manifold.coordinates, learned.reach
    flat = places.shape[1] == 1
    x, y = places[:, 0], np.arange(1, len(places) + 1) if flat else places[:, 1]

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes, colour = figure.subplots(), theme.colour(BEYOND)
        bottom, top = (0, len(places) + 1) if flat else (high[1], low[1])
        axes.set(xlim=(low[0], high[0]), ylim=(bottom, top), facecolor=(colour, 0.16))
        axes.set(xlabel="Direction 1 (pixels)", ylabel="Frame" if flat else "Direction 2")
        base, tall = map(float, (bottom, top) if flat else (y.min(), np.ptp(y)))
        axes.add_patch(Rectangle((x.min(), base), np.ptp(x), tall, color=theme.background, linewidth=0))
        axes.plot(x, y, "o-", color=theme.colour(_LSML), markersize=3, linewidth=1)
        if flat:
            axes.axvline(position[0], color=theme.text)
        else:
            axes.plot(
                *position[:2],
                "o",
                color=theme.text,
                markersize=9,
                fillstyle="none",
                markeredgewidth=2,
                clip_on=False,
            )
        return [Marks(axes, x, y, lambda index: f"Frame {index + 1}", "frames")]

    columns = ["frame", *(f"direction {number + 1}" for number in range(places.shape[1]))]
    return Chart(
        "Training frames (shaded: beyond them)", draw, columns, [[n, *row] for n, row in enumerate(places, 1)]
    )


def scores_chart(trial: Trial, versions: Sequence[Version]) -> Chart:
    numbers = trial.held_out + trial.footage.first

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        marks = []
        for column, (axes, label) in enumerate(
            zip(figure.subplots(1, 2), ("PSNR (dB)", "SSIM"), strict=True)
        ):
            for version in versions:
                colour = theme.colour(_PLAIN if version.method == "cross-fade" else _LSML)
                axes.plot(
                    numbers, version.scores[:, column], "o-", color=colour, markersize=3.5, label=version.name
                )
                marks.append(Marks(axes, numbers, version.scores[:, column], reader(version), version.method))
            axes.set(xlabel="Dropped frame", ylabel=label)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.grid(axis="y")
        figure.legend(handles=axes.lines, loc="outside right center")
        return marks

    def reader(version: Version) -> Callable[[int], str]:
        return lambda at: "{}, frame {}: {:.2f} dB, SSIM {:.4f}".format(
            version.name, numbers[at], *version.scores[at]
        )

    rows = [
        [each.name, n, *scores] for each in versions for n, scores in zip(numbers, each.scores, strict=True)
    ]
    return Chart("Each dropped frame against the truth", draw, ("method", "frame", "psnr", "ssim"), rows)


def rate_chart(outcomes: Sequence[Outcome], chosen: Outcome) -> Chart:
    """The marks are in the order of `outcomes`."""

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes = figure.subplots()
        for coder, colour in zip(CODERS, (_LSML, _PLAIN, _PEER), strict=True):
            points = sorted((each.size / 1000, each.psnr) for each in outcomes if each.coder == coder)
            axes.plot(*zip(*points, strict=True), "o-", color=theme.colour(colour), markersize=4, label=coder)
        axes.plot(chosen.size / 1000, chosen.psnr, "o", color=theme.text, markersize=11, fillstyle="none")
        axes.set(xscale="log", xlabel="Size of the file (kB)", ylabel="Mean PSNR (dB)")
        plain_log_ticks(axes.xaxis)
        axes.grid(axis="y")
        figure.legend(loc="outside right center")
        labels = [
            f"{each.coder}, CRF {each.crf}: {each.size:,} bytes, {each.psnr:.2f} dB" for each in outcomes
        ]
        sizes, qualities = [each.size / 1000 for each in outcomes], [each.psnr for each in outcomes]
        return [Marks(axes, sizes, qualities, labels.__getitem__, "files")]

    rows = [(each.coder, each.crf, each.size, each.psnr) for each in outcomes]
    return Chart("Quality against measured size", draw, ("coder", "crf", "bytes", "psnr"), rows)


def error_chart(rates: Array) -> Chart:
    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes, marks = figure.subplots(), []
        for name, errors, colour in zip(
            ("Euclidean", "Tangent"), 100 * rates.T, (_PLAIN, _LSML), strict=True
        ):
            axes.plot(EXAMPLES, errors, "o-", color=theme.colour(colour), markersize=4, label=name)
            labels = [
                f"{name}, {each} of each: {error:.1f}%" for each, error in zip(EXAMPLES, errors, strict=True)
            ]
            marks.append(Marks(axes, EXAMPLES, errors, labels.__getitem__, name))
        axes.set(xscale="log", xlabel="Examples of each digit", ylabel="Misread (%)", ylim=(0, None))
        axes.minorticks_off()
        axes.set_xticks(EXAMPLES, map(str, EXAMPLES))
        axes.grid(axis="y")
        axes.legend()
        return marks

    rows = [[each, *row] for each, row in zip(EXAMPLES, rates, strict=True)]
    return Chart("Nearest-neighbour error", draw, ("examples", "euclidean", "tangent"), rows)
