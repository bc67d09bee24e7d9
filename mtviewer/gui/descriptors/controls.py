"""The control for the target's class shares."""

from collections.abc import Mapping

from mtviewer.gui.widgets import Control, Note, Number, Toggle
from mtviewer.render.descriptors.style import short

_TOOLTIP = (
    "Transport matches the domains' means, which is right only if the classes are as common in the target "
    "as in the source. If they are not, give their shares, or counts, and the base point is corrected."
)


class Shares(Control):
    """Its value is (class, share) pairs, or () for the source's shares."""

    def __init__(self) -> None:
        super().__init__("Class shares", _TOOLTIP)
        self._value = ()
        self._source: dict[str, float] = {}
        self.numbers: dict[str, Number] = {}
        self.assumption = Note()
        self.toggle = Toggle("The target's differ", _TOOLTIP)
        self.toggle.changed.connect(lambda on: self._edit(tuple(self._source.items()) if on else ()))
        self._layout.insertWidget(1, self.assumption)
        self._layout.insertWidget(2, self.toggle)

    def show_classes(self, shares: Mapping[str, float], assumption: str) -> None:
        """Offer the source's classes, starting from their shares there."""
        self.assumption.setText(assumption)
        self._source = {name: round(100 * share, 3) for name, share in shares.items()}
        if list(shares) != list(self.numbers):
            for number in self.numbers.values():
                number.hide()
                number.deleteLater()
            self.numbers = {name: Number(short(name), 0.0, 1e6, _TOOLTIP) for name in shares}
            for place, number in enumerate(self.numbers.values(), 3):
                number.box.setDecimals(1)
                number.changed.connect(
                    lambda _: self._edit(tuple((k, n.value) for k, n in self.numbers.items()))
                )
                self._layout.insertWidget(place, number)
        self._display()

    def _display(self) -> None:
        given = dict(self._value)
        self.toggle.set_value(bool(given))
        self.toggle.setVisible(bool(given or self._source))
        for name, number in self.numbers.items():
            number.set_value(given.get(name, self._source[name]))
            number.setVisible(bool(given))
