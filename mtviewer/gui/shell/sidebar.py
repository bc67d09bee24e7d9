"""The column of controls beside a workspace's views."""

from collections.abc import Collection

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from mtviewer.gui.style import named, plain_label, set_icon


class Group(QWidget):
    """Controls, one above the other. `views` names the only views in which one shows."""

    def __init__(self) -> None:
        super().__init__()
        self._limited: list[tuple[QWidget, Collection[str]]] = []
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(9)

    def add[Widget: QWidget](self, widget: Widget, views: Collection[str] = ()) -> Widget:
        if views:  # in a holder, so that the workspace is still free to hide the widget itself
            holder = Group()
            holder.add(widget)
            self._limited.append((holder, views))
            self._layout.addWidget(holder)
        else:
            self._layout.addWidget(widget)
        return widget

    def heading(self, text: str, views: Collection[str] = ()) -> QWidget:
        return self.add(plain_label(text.upper(), "heading"), views)

    def section(self, title: str, views: Collection[str] = ()) -> Section:
        return self.add(Section(title), views)

    def show_for(self, view: str) -> None:
        for group in [self, *self.findChildren(Group)]:
            for widget, views in group._limited:
                widget.setVisible(view in views)


class Section(QWidget):
    """Controls that are folded away until they are wanted."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.body = Group()
        self.add, self.heading = self.body.add, self.body.heading
        self.handle = named(QToolButton(), "fold")
        self.handle.setCheckable(True)
        self.handle.setText(title.replace("&", "&&"))
        self.handle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.handle.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.handle.toggled.connect(self.set_open)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 0)
        layout.addWidget(self.handle)
        layout.addWidget(self.body)
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self.handle.setChecked(is_open)
        self.body.setVisible(is_open)
        if is_open:  # a click paints at once, which would show the controls squeezed into the old height
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        set_icon(self.handle, "mdi6.chevron-down" if is_open else "mdi6.chevron-right")


def scrolling(group: Group) -> QScrollArea:
    content = QWidget()
    layout = QVBoxLayout(content)
    layout.setContentsMargins(12, 6, 12, 12)
    layout.addWidget(group)
    layout.addStretch(1)
    # Whatever the controls would like, they get the sidebar's width.
    content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    area = named(QScrollArea(widgetResizable=True), "sidebar")
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setFixedWidth(max(252, 15 * group.fontMetrics().height()))
    area.setWidget(content)
    return area
