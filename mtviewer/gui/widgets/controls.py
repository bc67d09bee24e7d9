"""Labelled controls. `changed` fires only for the user's edits, never for `set_value`."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QStyledItemDelegate,
    QVBoxLayout,
    QWidget,
)

from mtviewer.gui.style import plain_label, set_tooltip
from mtviewer.gui.widgets.layout import ErrorLine


class Control(QWidget):
    """A label, a value, and a line for an error."""

    changed = Signal(object)

    def __init__(self, label: str, tooltip: str) -> None:
        super().__init__()
        self.setProperty("control", True)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        set_tooltip(self, tooltip)
        self._value: Any = None
        self.label = plain_label(label)
        self.label.setMinimumWidth(30)
        self._error = ErrorLine()
        self._header = QHBoxLayout()
        self._header.setSpacing(6)
        self._header.addWidget(self.label, 1)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(3)
        self._layout.addLayout(self._header)
        self._layout.addWidget(self._error)
        self._error.hide()

    @property
    def value(self) -> Any:
        return self._value

    def set_value(self, value: Any) -> None:
        self._value = value
        self._display()

    @property
    def error(self) -> str:
        return self._error.text()

    def set_error(self, text: str) -> None:
        self._error.setText(text)
        self._error.setVisible(bool(text))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Scrolling the sidebar must not change whichever control passes under the pointer.
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False

    def _add_editor(self, editor: QWidget, below: bool) -> None:
        editor.setAccessibleName(self.label.text())
        editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        editor.installEventFilter(self)
        self.setFocusProxy(editor)
        if below:
            self._layout.insertWidget(1, editor)
        else:
            self._header.addWidget(editor)

    def _edit(self, value: Any) -> None:
        if value != self._value:
            self.set_value(value)
            self.changed.emit(value)

    def _display(self) -> None:
        """Show `value`, without signals."""
        raise NotImplementedError


class _Numeric(Control):
    """A number in a range: whole if both ends are. With `auto`, None leaves the choice to the program."""

    def __init__(self, label: str, low: float, high: float, tooltip: str, auto: bool) -> None:
        super().__init__(label, tooltip)
        self._whole = isinstance(low, int) and isinstance(high, int)
        self._low, self._high, self._shown = low, high, low
        self._value = None if auto else low
        self.auto = QCheckBox("Auto")
        self.auto.setChecked(auto)
        self._header.addWidget(self.auto)
        self.auto.setVisible(auto)
        self.auto.clicked.connect(lambda on: self._edit(None if on else self._shown))

    def set_range(self, low: float, high: float) -> None:
        self._low, self._high = low, high
        self._display()

    def set_value(self, value: float | None) -> None:
        self._shown = self._shown if value is None else value
        self.auto.setChecked(value is None)
        super().set_value(value)

    def show_auto(self, value: float) -> None:
        """Show the value that the program chose."""
        if self._value is None:
            self._shown = int(value) if self._whole else float(value)
            self._display()


class Slider(_Numeric):
    """With `live=False`, a drag changes the value only when it ends."""

    def __init__(
        self,
        label: str,
        low: float,
        high: float,
        tooltip: str,
        step: float | None = None,
        unit: str = "",
        log: bool = False,
        live: bool = True,
        auto: bool = False,
    ) -> None:
        super().__init__(label, low, high, tooltip, auto)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self._step, self._unit, self._log = step, unit, log
        self.readout = plain_label(role="value")
        self._header.addWidget(self.readout)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setTracking(live)
        self._add_editor(self.slider, below=True)
        self.slider.valueChanged.connect(lambda position: self._edit(self._at(position)))
        self.slider.sliderMoved.connect(lambda position: self._read_out(self._at(position)))
        self._display()

    @property
    def _steps(self) -> int:
        span = self._high - self._low
        if self._log:
            return 100
        return round(span / self._step) if self._step else round(span) if self._whole else 100

    def _at(self, position: int) -> float:
        fraction = position / max(self._steps, 1)
        if self._log:
            value = float(f"{self._low * (self._high / self._low) ** fraction:.2g}")
        else:
            value = self._low + round(fraction * (self._high - self._low), 12)
        value = min(max(float(f"{value:.10g}"), self._low), self._high)
        return round(value) if self._whole else value

    def _read_out(self, value: float) -> None:
        if self._whole:
            text = f"{value:,}"
        elif self._log or self._high <= self._low:
            text = f"{value:.3g}"
        else:
            step = (self._high - self._low) / max(self._steps, 1)
            decimals = -int(Decimal(f"{step:.2g}").as_tuple().exponent)
            text = f"{value:.{max(decimals, 0)}f}"
        self.readout.setText(text + self._unit if self._unit in ("", "°", "%") else f"{text} {self._unit}")

    def _display(self) -> None:
        warp = math.log if self._log else float
        shown = min(max(self._shown, self._low), self._high)
        fraction = (warp(shown) - warp(self._low)) / ((warp(self._high) - warp(self._low)) or 1)
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, self._steps)
            self.slider.setPageStep(max(self._steps // 10, 1))
            if not self.slider.isSliderDown() and self._at(self.slider.value()) != shown:
                self.slider.setValue(round(fraction * self._steps))
        self._read_out(self._shown)


class Number(_Numeric):
    def __init__(self, label: str, low: float, high: float, tooltip: str, auto: bool = False) -> None:
        super().__init__(label, low, high, tooltip, auto)
        self.box = QDoubleSpinBox(decimals=0 if self._whole else 3)
        self.box.setKeyboardTracking(False)
        self.box.setFixedWidth(80)
        if not self._whole:
            self.box.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self._add_editor(self.box, below=False)
        self.box.valueChanged.connect(lambda value: self._edit(round(value) if self._whole else value))
        self._display()

    def _display(self) -> None:
        with QSignalBlocker(self.box):
            self.box.setRange(self._low, self._high)
            self.box.setValue(self._shown)


class Choice(Control):
    """One of `options`, which maps what the user reads to the value."""

    def __init__(self, label: str, options: Mapping[str, Any], tooltip: str) -> None:
        super().__init__(label, tooltip)
        self.box = QComboBox(minimumContentsLength=10, maxVisibleItems=16)
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.box.setItemDelegate(QStyledItemDelegate(self.box))
        self._add_editor(self.box, below=True)
        self.box.currentIndexChanged.connect(lambda index: self._edit(self._values[index]))
        self._value = next(iter(options.values()), None)
        self.set_options(options)

    def set_options(self, options: Mapping[str, Any]) -> None:
        """Replace the options. The value stays, and the box is blank while it is not among them."""
        self._values = list(options.values())
        with QSignalBlocker(self.box):
            self.box.clear()
            self.box.addItems(list(options))
        self._display()

    def _display(self) -> None:
        with QSignalBlocker(self.box):
            self.box.setCurrentIndex(self._values.index(self._value) if self._value in self._values else -1)


class Toggle(Control):
    def __init__(self, label: str, tooltip: str) -> None:
        super().__init__(label, tooltip)
        self._value = False
        self.label.hide()
        self.box = QCheckBox(label.replace("&", "&&"))
        self._add_editor(self.box, below=False)
        self.box.toggled.connect(self._edit)

    def _display(self) -> None:
        with QSignalBlocker(self.box):
            self.box.setChecked(bool(self._value))


class TextField(Control):
    """The value is None while the field is empty, and changes when the editing ends."""

    def __init__(self, label: str, tooltip: str, placeholder: str = "") -> None:
        super().__init__(label, tooltip)
        self.box = QLineEdit(placeholderText=placeholder)
        self._add_editor(self.box, below=True)
        self.box.editingFinished.connect(lambda: self._edit(self.box.text().strip() or None))

    def _display(self) -> None:
        self.box.setText(self._value or "")
