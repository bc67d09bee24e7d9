"""The colours of the window, the 3D views and the charts."""

from dataclasses import dataclass

Colour = str | int
"""`#rrggbb`, the name of one of a theme's roles, or an index into its palette."""

MODEL_COLOURS = {"source": 9, "target": 1, "transported": 0, "fused": 2, "blended": 3}
"""Each model keeps its colour in every workspace."""


@dataclass(frozen=True)
class Theme:
    name: str
    background: str  # behind pictures and charts
    surface: str  # behind controls
    rail: str
    field: str
    line: str
    text: str
    muted: str
    accent: str
    selection: str
    clay: str
    good: str
    bad: str
    warning: str  # behind an error
    palette: tuple[str, ...]  # blue, orange, green, purple, red, teal, yellow, pink, brown, grey

    def colour(self, colour: Colour) -> str:
        """The colour as `#rrggbb`."""
        if not isinstance(colour, str):
            return self.palette[colour % len(self.palette)]
        return colour if colour.startswith("#") else getattr(self, colour)

    def rgb(self, colour: Colour) -> tuple[float, float, float]:
        red, green, blue = bytes.fromhex(self.colour(colour)[1:])
        return red / 255, green / 255, blue / 255


LIGHT = Theme(
    name="light",
    background="#ffffff",
    surface="#f5f6f8",
    rail="#e9ebef",
    field="#ffffff",
    line="#d7dbe2",
    text="#1b2029",
    muted="#5c6574",
    accent="#2563cf",
    selection="#d9e5fa",
    clay="#d3c8bb",
    good="#1c8049",
    bad="#bb2d2d",
    warning="#fdeceb",
    palette=(
        *("#2f74d0", "#e8821e", "#22996a", "#8659c9", "#d64545"),
        *("#17a2b5", "#c9a400", "#d660a4", "#946243", "#7d8694"),
    ),
)

DARK = Theme(
    name="dark",
    background="#171a20",
    surface="#20242c",
    rail="#121419",
    field="#2b303a",
    line="#39404c",
    text="#e7eaf0",
    muted="#9da6b5",
    accent="#69a4ff",
    selection="#28405f",
    clay="#cfc5b9",
    good="#56c98a",
    bad="#ff8b84",
    warning="#42242a",
    palette=(
        *("#5c9df5", "#f7a04a", "#45c290", "#ab88ea", "#f27070"),
        *("#45c4d6", "#e6c839", "#ee8ac4", "#bd8c6b", "#9aa3b2"),
    ),
)

THEMES = {theme.name: theme for theme in (LIGHT, DARK)}
