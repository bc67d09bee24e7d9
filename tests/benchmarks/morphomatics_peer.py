"""Times Morphomatics' `DifferentialCoords` on a cohort: `PYTHON morphomatics_peer.py COHORT.npz`.

PYTHON belongs to an environment of its own, made by `pip install morphomatics==4.2 scipy`. The file holds
`vertices` (N, V, 3) and `faces` (T, 3). Each stage prints a line of JSON as it ends, with its `seconds` and,
apart from them, its `compile_seconds`. Fitting a model is "encode" (which aligns), "mean" and "pca" together.
PCA sometimes hangs, so it comes last: set a time limit, and take the stages that ended as a lower bound.

The fit is the last pass of `StatisticalShapeModel.construct`, with its defaults. That method first encodes
and averages the cohort up to ten more times to refine its reference, which is left out in Morphomatics'
favour.
"""

import argparse
import json
import time

import jax
import jax.numpy as jnp
import numpy as np
from morphomatics.geom import Surface
from morphomatics.manifold import DifferentialCoords
from morphomatics.stats import ExponentialBarycenter, PrincipalGeodesicAnalysis

MODES = 50


class Stopwatch:
    """Leaves out JAX's tracing and compiling. A warm-up would not: PCA compiles anew at every call."""

    def __init__(self):
        self._compiling = []
        jax.monitoring.register_event_time_span_listener(self._note)

    def _note(self, event, start, end, **_):
        if event.startswith("/jax/core/compile/"):
            # A span is reported after those nested in it, and replaces them.
            self._compiling = [span for span in self._compiling if span[0] < start] + [(start, end)]

    def time(self, stage, work, repeats=1):
        """Print the fastest of the runs, and return the result."""
        self._compiling, runs = [], []
        for _ in range(repeats):
            began, compiled = time.perf_counter(), self._compile_seconds()
            result = jax.block_until_ready(work())
            runs.append(time.perf_counter() - began - (self._compile_seconds() - compiled))
        if not np.isfinite(result).all():
            raise ArithmeticError(f"The result of {stage} is not finite.")
        line = {"stage": stage, "seconds": min(runs), "compile_seconds": self._compile_seconds()}
        print(json.dumps(line), flush=True)
        return result

    def _compile_seconds(self):
        return sum(end - start for start, end in self._compiling)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort")
    with np.load(parser.parse_args().cohort) as file:
        surfaces = [Surface(vertices, file["faces"]) for vertices in file["vertices"]]
    jax.config.update("jax_platforms", "cpu")
    # Otherwise work would go on while the next step compiles, and be left out with it.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    watch = Stopwatch()

    space = DifferentialCoords(surfaces[0].copy())
    connection = space.M.connec
    points = watch.time("encode", lambda: jnp.stack([space.to_coords(surface.v) for surface in surfaces]))
    mean = watch.time("mean", lambda: ExponentialBarycenter.compute(space.M, points, space.ref_coords))

    # Any tangent vectors cost as much to move as modes do, and these do not wait for PCA.
    log = jax.jit(connection.log)
    vectors = jnp.stack([log(mean, point) for point in points[:MODES]])
    destination, direction = points[-1], vectors[0]
    transport = jax.jit(jax.vmap(connection.transp, (None, None, 0)))
    watch.time("transport", lambda: transport(mean, destination, vectors), repeats=5)
    exp = jax.jit(connection.exp)
    watch.time("frame", lambda: space.from_coords(exp(mean, 0.5 * direction)), repeats=10)

    watch.time("pca", lambda: PrincipalGeodesicAnalysis(space.M, points, mean).modes)


if __name__ == "__main__":
    main()
