"""What a shape study is told, and the names of what it compares."""

from dataclasses import dataclass, fields
from typing import Literal, get_args

from mtviewer.errors import Refusal, require_choice
from mtviewer.shapes.choices import Alignment, Role

Space = Literal["lie-bodies", "vertices"]
Weighting = Literal["area", "uniform"]
ModelName = Literal["source", "target", "transported", "fused", "blended"]
Variant = Literal["main", "equal_modes", "other_space"]
Quantity = Literal["msge", "vertex_error"]

MODELS: tuple[ModelName, ...] = get_args(ModelName)
VARIANTS: tuple[Variant, ...] = get_args(Variant)
QUANTITIES: tuple[Quantity, ...] = get_args(Quantity)
ROLES: tuple[Role, ...] = get_args(Role)
DEFAULT_MODES = 200
NO_GROUP = "none"

MODEL_TITLES: dict[ModelName, str] = {
    "source": "Source",
    "target": "Target only",
    "transported": "Transported",
    "fused": "Fused",
    "blended": "Blended",
}
SPACE_TITLES: dict[Space, str] = {"lie-bodies": "Lie Bodies", "vertices": "Vertex PCA"}


@dataclass(frozen=True)
class ShapeSettings:
    """`modes` limits the source model alone, and `blend` is λ, or None to cross-validate it.

    `weighting` and `align` left at None are a model file's own, or else area weights and rigid alignment.
    `group` names a covariate whose equal values mark the meshes of one person, or is `NO_GROUP`. Left at
    None, it is a covariate with a name like "person", if there is one.
    """

    modes: int = DEFAULT_MODES
    blend: float | None = None
    space: Space = "lie-bodies"
    weighting: Weighting | None = None
    align: Alignment | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        if self.modes < 1:
            raise Refusal(f"The number of modes must be at least 1, not {self.modes}.")
        if self.blend is not None and not 0 <= self.blend <= 1:
            raise Refusal(f"The blend λ must be from 0 to 1, not {self.blend}.")
        for name, choices in [("space", Space), ("weighting", Weighting), ("align", Alignment)]:
            if (value := getattr(self, name)) is not None:
                require_choice(name, value, get_args(choices))

    def options(self) -> list[str]:
        """The command-line words for the settings that are not the defaults."""
        changed = [each.name for each in fields(self) if getattr(self, each.name) != each.default]
        return [word for name in changed for word in (f"--{name}", str(getattr(self, name)))]

    def space_of(self, variant: Variant) -> Space:
        if variant != "other_space":
            return self.space
        return "vertices" if self.space == "lie-bodies" else "lie-bodies"
