"""A study in words, as summary.json, and as tables."""

from pathlib import Path
from typing import Any

import numpy as np

from mtviewer.descriptors.model import METHODS, Method
from mtviewer.descriptors.samples import space_name
from mtviewer.errors import Refusal
from mtviewer.files.atomic import make_folder, write_json
from mtviewer.files.descriptor_models import write_descriptor_model
from mtviewer.files.tables import write_table
from mtviewer.shapes.wording import counted, listed
from mtviewer.stats.intervals import mean_interval
from mtviewer.studies.descriptors.calibration import CalibrationCurve
from mtviewer.studies.descriptors.fusion import BLENDS, Blending
from mtviewer.studies.descriptors.study import DescriptorStudy

Rows = tuple[list[str], list[list[Any]]]
"""A table's column names, and its rows."""


def measure_text(study: DescriptorStudy, value: float) -> str:
    return f"{value:.2f}".replace("-", "−") if study.is_regression else f"{value:.1%}"


def finding(study: DescriptorStudy) -> str:
    """One sentence from the numbers. A change within its paired 95% interval is called no clear one."""
    if not study.scores:
        reason = "Calibration took every label" if len(study.labelled) else "They have no labels"
        done = f"Predicted {counted(len(study.target), 'target sample')}. {reason}, so there is no score."
        agreed = np.count_nonzero(study.predictions["transported"] == study.predictions["adapted"])
        return done if study.is_regression else f"{done} Transported and Adapted agree on {agreed:,}."
    shown = {method: measure_text(study, score.main.mean) for method, score in study.scores.items()}
    measure = "R²" if study.is_regression else "accuracy"

    def change(before: Method, after: Method, subject: str) -> str:
        truth = study.truth[study.scored]
        errors = [study.predictions[method][study.scored] - truth for method in (before, after)]
        losses = np.square(errors) if study.is_regression else 1.0 * (np.array(errors) != 0)
        gain, span = mean_interval(losses[0] - losses[1]), f"{shown[before]} to {shown[after]}"
        if gain.low > 0 or gain.high < 0:
            return f"{'raises' if gain.mean > 0 else 'lowers'} {subject} from {span}"
        return f"makes no clear difference to {subject} ({span})"

    first, second = change("none", "transported", measure), change("transported", "adapted", "it")
    return f"Transport {first}; adapting {second}."


def assumption(study: DescriptorStudy) -> str:
    """What transport takes for granted about the target."""
    if study.is_regression:
        return "Transport assumes that the values have the same mean in both domains."
    shares = listed(
        [
            f"{name} ({share:.0%})"
            for name, share in zip(study.model.names, study.transfer.shares, strict=True)
        ],
        5,
    )
    if study.settings.shares:
        return f"The target's base point is corrected for its class shares: {shares}."
    return f"Transport assumes that the target has the source's class shares: {shares}."


def geodesic_finding(study: DescriptorStudy) -> str:
    spread = np.sqrt(np.vecdot(study.transfer.target.tangents, study.transfer.target.tangents).mean())
    return (
        f"The source's mean p (grey) lies {study.transfer.distance:.2f} from the target's q (orange). "
        f"A typical target sample lies {spread:.2f} from its mean."
    )


def fusion_finding(blending: Blending, blend: float, likelihood: float) -> str:
    own, transported = likelihood - blending.likelihoods[0], likelihood - blending.likelihoods[-1]

    def beside(gap: float) -> str:
        return "level with" if abs(gap) < 0.05 else f"{abs(gap):,.1f} {'above' if gap > 0 else 'below'}"

    return (
        f"At λ = {blend:.2f}, the held-out log-likelihood is {beside(own)} that of the target's "
        f"{blending.count} samples alone, and {beside(transported)} the transported model's."
    )


def summary(study: DescriptorStudy) -> dict[str, Any]:
    model, mean = study.model, study.transfer.target.mean
    methods: dict[str, dict[str, Any]] = {method: {} for method in METHODS}
    for method, score in study.scores.items():
        for name, interval in score.measures.items():
            methods[method] |= {name: interval.mean, f"{name}_interval": [interval.low, interval.high]}
        if score.confusion is not None:
            fixed, broken = study.changed_by(method)
            methods[method] |= {"confusion": score.confusion, "fixed": len(fixed), "broken": len(broken)}
    return {
        "finding": finding(study),
        "assumption": assumption(study),
        "methods": methods,
        "model": model.kind,
        "penalty": model.penalty,
        "classes": model.names.tolist(),
        "space": space_name(model.point),
        "distance_between_means": study.transfer.distance,
        "source": {"samples": model.classes.count},
        "target": {
            "samples": len(study.target),
            "scored": len(study.scored),
            "calibration": len(study.known.indices),
            "mean": {"iterations": mean.iterations, "residual": mean.residual, "converged": mean.converged},
        },
        "notes": study.notes,
    }


def score_rows(study: DescriptorStudy) -> Rows:
    rows = [
        [method, name, interval.mean, interval.low, interval.high]
        for method, score in study.scores.items()
        for name, interval in score.measures.items()
    ]
    return ["method", "measure", "value", "low", "high"], rows


def prediction_rows(study: DescriptorStudy) -> Rows:
    use = np.full(len(study.target), "", "U11")
    use[study.scored], use[study.known.indices] = "scored", "calibration"
    labels = study.truth if study.is_regression else study.target.labels
    columns = [study.target.names, labels, use, *map(study.predicted_labels, METHODS)]
    return ["id", "label", "use", *METHODS], list(map(list, zip(*(c.tolist() for c in columns), strict=True)))


def calibration_rows(curve: CalibrationCurve) -> Rows:
    return ["labels", *METHODS], [
        [count, *(curve.values[method][:, place].mean() for method in METHODS)]
        for place, count in enumerate(curve.counts)
    ]


def fusion_rows(blending: Blending) -> Rows:
    return ["blend", "log_likelihood"], np.column_stack([BLENDS, blending.likelihoods]).tolist()


def write_results(
    folder: Path,
    study: DescriptorStudy,
    curve: CalibrationCurve | None = None,
    blending: Blending | None = None,
) -> None:
    """summary.json, the tables and, unless the source was one, the trained model."""
    facts, tables = summary(study), {"predictions": prediction_rows(study), "scores": score_rows(study)}
    if curve:
        facts["calibration"] = {
            "labels": curve.counts,
            **{m: v.mean(axis=0) for m, v in curve.values.items()},
        }
        tables["calibration"] = calibration_rows(curve)
    if blending:
        facts["fusion"] = {
            "family": blending.settings.family,
            "samples": blending.count,
            "blend": blending.blend,
            "log_likelihood": {
                "source": blending.untransported,
                "target": blending.likelihoods[0],
                "transported": blending.likelihoods[-1],
                "blended": blending.likelihood(blending.blend),
            },
        }
        tables["fusion"] = fusion_rows(blending)
    written = [folder / f"{name}.csv" for name in tables] + [folder / "model.npz"] * bool(study.source)
    sides = study.settings.source, study.settings.target
    inputs = {path.resolve() for side in sides for path in (side.path, side.labels) if path}
    if clash := next((path for path in written if path.resolve() in inputs), None):
        raise Refusal(f"The results would overwrite {clash}, which is an input. Choose another folder.")
    make_folder(folder)
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", *table)
    if study.source:
        write_descriptor_model(folder / "model.npz", study.saved)
    write_json(folder / "summary.json", facts)
