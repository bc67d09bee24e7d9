"""Starts Qt and runs the window."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QSettings, Qt, QTimer, qInstallMessageHandler
from PySide6.QtGui import QIcon, QOpenGLContext, QSurfaceFormat
from PySide6.QtWidgets import QApplication

from mtviewer.bundled import bundled
from mtviewer.errors import Refusal
from mtviewer.gui.shell.memory import Memory
from mtviewer.gui.shell.registry import WORKSPACES
from mtviewer.gui.shell.window import Window
from mtviewer.gui.style import apply_theme
from mtviewer.memory import share_heap
from mtviewer.render.system import install_advice
from mtviewer.render.theme import DARK, LIGHT, THEMES

_OPENGL = 3, 2


def application() -> QApplication:
    """The application, set up for VTK. Refuses if the driver cannot draw in 3D."""
    share_heap()
    surface = QSurfaceFormat()
    surface.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    surface.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface.setVersion(*_OPENGL)
    surface.setDepthBufferSize(24)
    QSurfaceFormat.setDefaultFormat(surface)
    app = QApplication(["mtviewer"])
    app.setStyle("Fusion")
    app.setDesktopFileName("mtviewer")
    app.setWindowIcon(QIcon(str(bundled("resources/icons/mtviewer.svg"))))
    font = app.font()
    font.setPointSizeF(max(font.pointSizeF(), 9.5))
    app.setFont(font)
    context = QOpenGLContext()
    qInstallMessageHandler(lambda *_: None)
    created = context.create()
    qInstallMessageHandler(None)
    if not created or (context.format().majorVersion(), context.format().minorVersion()) < _OPENGL:
        raise Refusal(
            f"The window needs OpenGL 3.2, and this display has no driver for it. {install_advice()}"
        )
    # The window's thread waits this long for the interpreter at every event that a busy worker holds it.
    sys.setswitchinterval(0.0005)
    return app


def run(
    paths: Sequence[Path],
    view: str | None,
    screenshot: Path | None,
    size: tuple[int, int] | None,
    theme: str | None,
) -> None:
    app = application()
    # A screenshot neither depends on what was remembered nor changes it.
    memory = Memory(None if screenshot else QSettings("mtviewer", "mtviewer"))
    system = DARK if app.styleHints().colorScheme() == Qt.ColorScheme.Dark and not screenshot else LIGHT
    apply_theme(THEMES.get(theme or memory.theme, system))
    window = Window(WORKSPACES, memory, interactive=screenshot is None)
    if size:
        window.resize(*size)
    try:
        window.open(view, paths)
        window.show()
        _loop(window, until_idle=screenshot is not None)
        if screenshot:
            _save_screenshot(window, screenshot)
    finally:
        window.shut_down()


def _loop(window: Window, until_idle: bool) -> None:
    calm = 0

    def tick() -> None:  # Python also sees Ctrl-C only while it runs
        nonlocal calm
        calm = calm + 1 if until_idle and not window.busy else 0
        if calm == 3:
            QApplication.exit()

    timer = QTimer(interval=50 if until_idle else 250)
    timer.timeout.connect(tick)
    timer.start()
    window.closed.connect(QApplication.exit)
    handler = signal.signal(signal.SIGINT, lambda *_: QApplication.exit(signal.SIGINT))
    interrupted = QApplication.exec() == signal.SIGINT
    signal.signal(signal.SIGINT, handler)
    if interrupted:
        raise KeyboardInterrupt


def _save_screenshot(window: Window, path: Path) -> None:
    from mtviewer.files.atomic import write_bytes

    content = QBuffer()
    window.grab().save(content, "PNG")
    write_bytes(path, content.data().data())
    if window.error:
        raise Refusal(window.error)
