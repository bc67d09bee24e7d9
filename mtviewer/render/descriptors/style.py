"""The colours and the wording that the descriptor charts share."""

from matplotlib.axis import Axis
from matplotlib.ticker import PercentFormatter

from mtviewer.descriptors.model import Method
from mtviewer.render.theme import MODEL_COLOURS
from mtviewer.studies.descriptors.study import DescriptorStudy

METHOD_COLOURS: dict[Method, int] = {
    "none": MODEL_COLOURS["source"],
    "recentred": 6,
    "transported": MODEL_COLOURS["transported"],
    "adapted": 2,
}


def short(text: object, most: int = 18) -> str:
    text = " ".join(str(text).split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def label_measure(axis: Axis, study: DescriptorStudy) -> None:
    axis.set_label_text("R²" if study.is_regression else "Accuracy")
    axis.grid(True)
    if not study.is_regression:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def answer_text(study: DescriptorStudy, answer: float) -> str:
    """A class number as its name, or a value."""
    return f"{answer:.4g}" if study.is_regression else str(study.model.names[int(answer)])
