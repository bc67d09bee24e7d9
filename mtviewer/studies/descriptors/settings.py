"""What a descriptor study is told, and the same as a command."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from mtviewer.descriptors.regions import Regions
from mtviewer.errors import Refusal, require_choice
from mtviewer.files.matrix_layouts import Layout
from mtviewer.stats.linear import Kind

Demo = Literal["faces", "emg"]
DEMO_DOMAINS: dict[Demo, dict[str, str]] = {
    "faces": {"front": "Synthetic heads, 0°", "turned": "Synthetic heads, 34°"},
    "emg": {
        "mg_s1": "EMG, person 1, session 1",
        "mg_s2": "EMG, person 1, session 2",
        "rr_s1": "EMG, person 2, session 1",
        "rr_s2": "EMG, person 2, session 2",
    },
}


@dataclass(frozen=True)
class Input:
    """A file of matrices, a folder of pictures or (as the source) a saved model; else a demo's `domain`."""

    path: Path | None = None
    labels: Path | None = None
    variable: str | None = None
    domain: str | None = None


@dataclass(frozen=True)
class FusionSettings:
    """The target's own model is fitted to `samples` of it. `blend` is λ, or None to cross-validate it."""

    family: Literal["gaussian", "pca"] = "gaussian"
    samples: int = 20
    modes: int = 10
    blend: float | None = None

    def __post_init__(self) -> None:
        if self.samples < 3 or self.modes < 1 or not 0 <= (self.blend or 0) <= 1:
            raise Refusal("Fusion needs at least 3 target samples, at least 1 mode, and λ from 0 to 1.")


@dataclass(frozen=True)
class DescriptorSettings:
    """With no paths, `demo` supplies both domains. `model` left at None follows from the labels.

    `shares` are the target's (class, share) pairs, and `calibrate` is how many of its labels in each class
    the methods may see.
    """

    source: Input = Input()
    target: Input = Input()
    demo: Demo = "faces"
    model: Kind | None = None
    shares: tuple[tuple[str, float], ...] = ()
    calibrate: int = 0
    regions: Regions = Regions()
    label_column: str | None = None
    layout: Layout | None = None
    common_subspace: bool = False
    shrinkage: float = 0.0

    def __post_init__(self) -> None:
        require_choice("The demo", self.demo, DEMO_DOMAINS)
        if self.calibrate < 0:
            raise Refusal(f"The number of calibration labels cannot be {self.calibrate}.")

    @property
    def is_demo(self) -> bool:
        return self.source.path is None and self.target.path is None

    @property
    def demo_domains(self) -> tuple[str, str]:
        names = list(DEMO_DOMAINS[self.demo])
        pair = self.source.domain or names[0], self.target.domain or names[1]
        if not set(pair) <= set(names):
            raise Refusal(f"The domains of the {self.demo} demo are {', '.join(names)}.")
        return pair

    def options(self, fusion: FusionSettings | None = None) -> list[str | Path]:
        """The options of `mtviewer descriptors` for these settings, with --study if `fusion` is given."""
        given: dict[str, object] = {"demo": self.demo} if self.is_demo else {}
        for role, side in [("source", self.source), ("target", self.target)]:
            own = {role: side.path, f"{role}_labels": side.labels, f"{role}_variable": side.variable}
            given |= {f"{role}_domain": side.domain} if self.is_demo else own
        given |= _changed(self.regions) | _changed(
            self, but=("source", "target", "demo", "regions", "shares")
        )
        if fusion:
            given |= {"study": True} | {f"fusion_{name}": value for name, value in _changed(fusion).items()}
        words: list[str | Path] = []
        for name, value in given.items():
            flag = f"--{name.replace('_', '-')}"
            if isinstance(value, Path):
                words += [flag, value]
            elif value is not None:
                words.append(flag if value is True else f"{flag}={value}")
        return words + [f"--share={name}={share!r}" for name, share in self.shares]


def _changed(
    settings: Regions | DescriptorSettings | FusionSettings, but: tuple[str, ...] = ()
) -> dict[str, object]:
    values = {field: getattr(settings, field.name) for field in fields(settings) if field.name not in but}
    return {field.name: value for field, value in values.items() if value != field.default}
