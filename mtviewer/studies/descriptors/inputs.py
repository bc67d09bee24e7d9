"""Opens a study's source and target: demos, files of matrices, folders of pictures and saved models."""

from pathlib import Path

import numpy as np

from mtviewer import parallel
from mtviewer.bundled import bundled
from mtviewer.descriptors.regions import Regions
from mtviewer.descriptors.samples import Samples
from mtviewer.errors import Refusal, require_choice
from mtviewer.files.archive import archive_kind
from mtviewer.files.descriptor_models import SavedModel, read_descriptor_model
from mtviewer.files.images import read_image_folder
from mtviewer.files.labels import LabelChoice
from mtviewer.files.matrices import read_matrices
from mtviewer.files.numpy_files import read_arrays
from mtviewer.progress import SILENT, Progress
from mtviewer.studies.descriptors.settings import DEMO_DOMAINS, Demo, DescriptorSettings, Input
from mtviewer.studies.memo import Memo


def demo_samples(demo: Demo, domain: str, regions: Regions = Regions()) -> Samples:
    """One domain of a demo: see `DEMO_DOMAINS`."""
    require_choice("The demo", demo, DEMO_DOMAINS)
    require_choice(f"A domain of the {demo} demo", domain, DEMO_DOMAINS[demo])
    keys = {part: f"{domain}_{part}" for part in ("images", "matrices", "labels", "names")}
    arrays = read_arrays(bundled(f"assets/{demo}.npz"), keys.values())
    title, labels = DEMO_DOMAINS[demo][domain], arrays[keys["labels"]]
    if demo == "emg":
        names = np.array([f"window {number}" for number in range(len(labels))])
        return Samples(title, arrays[keys["matrices"]].astype(float), labels, names)
    images = arrays[keys["images"]] / np.float32(255)
    matrices = np.array(parallel.run(regions.describe, images))
    return Samples(title, matrices, labels, arrays[keys["names"]], images.__getitem__)


def open_inputs(
    settings: DescriptorSettings, memo: Memo, progress: Progress = SILENT
) -> tuple[Samples | SavedModel, Samples]:
    """The source and the target. A saved model decides how the target's pictures are described."""
    if settings.is_demo:
        progress.stage("Opening the demo")
        asked = [(settings.demo, domain, settings.regions) for domain in settings.demo_domains]
        return (
            memo.get("source", asked[0], lambda: demo_samples(*asked[0])),
            memo.get("target", asked[1], lambda: demo_samples(*asked[1])),
        )
    if settings.source.path is None or settings.target.path is None:
        raise Refusal(f"Choose a {'target' if settings.source.path else 'source'} as well.")

    def samples(
        role: str, path: Path, side: Input, regions: Regions, singular: bool, taken: Path | None
    ) -> Samples:
        labels = LabelChoice(side.labels, settings.label_column, taken)

        def read() -> Samples:
            if path.is_dir():
                return read_image_folder(path, regions, labels, progress)
            progress.stage(f"Reading {path.name}")
            return read_matrices(
                path, labels, variable=side.variable, layout=settings.layout, allow_singular=singular
            )

        return memo.get(role, (side, labels, regions, singular, settings.layout), read)

    source: Samples | SavedModel
    source_path, target_path = settings.source.path, settings.target.path
    singular, regions, taken = settings.common_subspace or settings.shrinkage > 0, settings.regions, None
    # Two files in one folder must not both pick up its labels.csv.
    apart = source_path.resolve() != target_path.resolve()
    if archive_kind(source_path):
        source = saved = memo.get("source", source_path, lambda: read_descriptor_model(source_path))
        singular, regions = (
            saved.repair.basis is not None or saved.repair.shrinkage > 0,
            saved.regions or regions,
        )
    else:
        source = samples(
            "source",
            source_path,
            settings.source,
            regions,
            singular,
            settings.target.labels if apart else None,
        )
        taken = source.label_file if apart else None
    if archive_kind(target_path):
        raise Refusal(f"{target_path} is a saved model, which can only be the source.")
    return source, samples("target", target_path, settings.target, regions, singular, taken)
