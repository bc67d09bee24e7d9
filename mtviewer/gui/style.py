"""Applies a theme to the application, and tells the widgets that paint themselves."""

import html
from dataclasses import asdict
from string import Template

import qtawesome
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from mtviewer.bundled import bundled
from mtviewer.render.theme import LIGHT, Colour, Theme

_Role = QPalette.ColorRole
_PALETTE = {
    "surface": [_Role.Window, _Role.AlternateBase],
    "field": [_Role.Base, _Role.Button, _Role.ToolTipBase],
    "text": [_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText],
    "muted": [_Role.PlaceholderText],
    "selection": [_Role.Highlight],
    "accent": [_Role.Link, _Role.Accent],
}


class _Themes(QObject):
    changed = Signal()
    current = LIGHT


themes = _Themes()


def current_theme() -> Theme:
    return themes.current


def qcolour(colour: Colour) -> QColor:
    return QColor(themes.current.colour(colour))


def apply_theme(theme: Theme) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if theme == themes.current and app.styleSheet():
        return
    themes.current = theme
    palette = QPalette(qcolour("field"), qcolour("surface"))
    for colour, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, qcolour(colour))
    for role in _PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, qcolour("muted"))
    app.setPalette(palette)
    sheet = Template(bundled("resources/theme.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(theme), icons=bundled("resources/icons").as_posix()))
    for widget in app.allWidgets():
        if isinstance(widget, QAbstractButton) and widget.property("glyph"):
            set_icon(widget, widget.property("glyph"))
    themes.changed.emit()


def set_icon(button: QAbstractButton, glyph: str) -> None:
    """Give a button a qtawesome icon that follows the theme."""
    button.setProperty("glyph", glyph)
    theme = themes.current
    icon: QIcon = qtawesome.icon(glyph, color=theme.muted, color_on=theme.accent, color_disabled=theme.line)
    button.setIcon(icon)


def tooltip_html(text: str) -> str:
    """A tooltip that wraps, and shows any markup in the text as it is."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def set_tooltip(widget: QWidget, text: str) -> None:
    widget.setToolTip(tooltip_html(text))


def named[Widget: QWidget](widget: Widget, name: str) -> Widget:
    """Give a widget the name by which the style sheet knows it."""
    widget.setObjectName(name)
    return widget


def plain_label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as markup. `role` picks its look from the style sheet."""
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setText(text)
    label.setProperty("role", role)
    return label
