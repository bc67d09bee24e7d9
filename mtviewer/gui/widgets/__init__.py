"""The parts that workspaces are built from. None of them reads its text as markup."""

from mtviewer.gui.widgets.chart_view import ChartView
from mtviewer.gui.widgets.controls import Choice, Control, Number, Slider, TextField, Toggle
from mtviewer.gui.widgets.layout import Headline, Note, button, column, padded, row, split
from mtviewer.gui.widgets.path_slot import PathSlot, file_filter
from mtviewer.gui.widgets.playback import Playback
from mtviewer.gui.widgets.scene_view import SceneView
from mtviewer.gui.widgets.table import Column, Table

__all__ = [
    "ChartView",
    "Choice",
    "Column",
    "Control",
    "Headline",
    "Note",
    "Number",
    "PathSlot",
    "Playback",
    "SceneView",
    "Slider",
    "Table",
    "TextField",
    "Toggle",
    "button",
    "column",
    "file_filter",
    "padded",
    "row",
    "split",
]
