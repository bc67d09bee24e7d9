"""Saves a job's figures into its folder."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mtviewer.progress import Progress
from mtviewer.render.chart import Chart, save_chart
from mtviewer.render.figures import save_scene
from mtviewer.render.scene import Scene


def save_album(
    folder: Path,
    scenes: Mapping[str, Scene],
    charts: Mapping[str, Chart | None],
    progress: Progress,
    sizes: Mapping[str, tuple[int, int]] | None = None,
) -> None:
    """Scenes as PNG, and charts as PNG and SVG. The charts are drawn while the child draws the scenes."""
    sizes, drawn = sizes or {}, {name: chart for name, chart in charts.items() if chart}
    progress.stage("Drawing the figures", len(scenes) + len(drawn))
    waiter = ThreadPoolExecutor(1, "mtviewer-figures")
    try:
        coming = [
            waiter.submit(save_scene, scene, folder / f"{name}.png", sizes.get(name))
            for name, scene in scenes.items()
        ]
        for name, chart in drawn.items():
            save_chart(chart, folder / f"{name}.png", sizes.get(name), also=".svg")
            progress.advance()
        for scene in coming:
            scene.result()
            progress.advance()
    finally:
        waiter.shutdown(cancel_futures=True)
