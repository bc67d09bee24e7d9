import pickle

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from mtviewer.errors import Cancelled, Refusal
from mtviewer.lsml import space
from mtviewer.lsml.estimator import LSML
from mtviewer.lsml.measures import embedding_error, local_pca_error, tangent_error
from mtviewer.lsml.samples import SHAPES
from mtviewer.lsml.surface import reconstruct_surface
from mtviewer.progress import Progress
from tests.lsml import sheets

S_CURVE, ROLL, HEMISPHERE = SHAPES.values()


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def radii(points):
    return np.linalg.norm(points, axis=-1)


def circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.fixture(scope="module")
def roll():
    sample = ROLL.sample(300, seed=11)
    return sample, LSML().fit(sample.points)


@pytest.fixture(scope="module")
def dome():
    return LSML().fit(HEMISPHERE.sample(150, seed=11).points)


@parametrize_with_checks([LSML()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_sparse_roll_is_unrolled_with_its_lengths(roll):
    sample, model = roll
    own = tangent_error(model.tangents(sample.points), sample.tangents)
    assert own < local_pca_error(sample.points, sample.points, sample.tangents) / 3
    assert embedding_error(model.embedding_, sample.coordinates) < 0.01
    np.testing.assert_allclose(
        radii(np.diff(model.embedding_, axis=0)), radii(np.diff(sample.coordinates, axis=0)), atol=0.2
    )
    assert (model.n_pieces_, model.cut_, model.too_coarse_) == (1, False, False)


def test_new_points_go_there_and_back(roll):
    sample, model = roll
    new = ROLL.sample(200, seed=12)
    flat = model.transform(new.points)
    assert embedding_error(np.r_[model.embedding_, flat], np.r_[sample.coordinates, new.coordinates]) < 0.01
    assert radii(model.inverse_transform(flat) - new.points).mean() < 0.03
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(new.points), flat)


@pytest.mark.parametrize("shape", [S_CURVE, HEMISPHERE], ids=lambda shape: shape.title)
def test_the_field_crosses_a_hole(shape):
    points, inside = shape.sample(400, 0.02, hole=True, seed=11).points, shape.sample_hole(100)
    own = tangent_error(LSML().fit(points).tangents(inside.points), inside.tangents)
    assert own < local_pca_error(points, inside.points, inside.tangents)


def test_noise_widens_the_neighbourhood_and_is_removed():
    noisy = HEMISPHERE.sample(500, 0.04, seed=11).points
    model, clean = LSML().fit(noisy), LSML().fit(HEMISPHERE.sample(500, seed=11).points)
    assert model.n_neighbors_ > 2 * clean.n_neighbors_
    assert model.regularisation_ > 100 * clean.regularisation_
    for points in (noisy, HEMISPHERE.sample(200, 0.04, seed=12).points):
        assert np.abs(radii(model.denoise(points)) - 1).mean() < np.abs(radii(points) - 1).mean() / 3


def test_wobble_is_shrunk_only_about_directions_that_the_field_holds():
    rng = np.random.default_rng(0)
    angle, height = rng.uniform(0, 5, 500), rng.uniform(-1, 1, 500)
    for slope in (0, 0.2):
        points = np.c_[(1 + slope * height)[:, None] * circle(angle), height] + rng.normal(0, 0.05, (500, 3))
        tangents = LSML().fit(points).tangents(points)
        tilts = np.abs(np.cross(tangents[..., 0], tangents[..., 1])[:, 2])
        assert tilts.mean() == pytest.approx(slope / np.hypot(1, slope), abs=0.012)


def test_a_walk_follows_the_great_circle(dome):
    start, heading = np.array([0.8, 0, 0.6]), np.array([-0.48, 0.6, 0.64])
    path = dome.traverse(start, 1.5 * heading, steps=30)
    np.testing.assert_allclose(path, circle(np.linspace(0, 1.5, 31)) @ [start, heading], atol=0.01)
    np.testing.assert_allclose(
        dome.traverse(start, [heading, -heading / 4], 5)[:, 0], dome.traverse(start, heading, 5)
    )


def test_geodesics_have_the_true_length(dome, roll):
    for a, b in HEMISPHERE.sample(10, seed=12).points.reshape(5, 2, 3):
        path = dome.geodesic(a, b)
        assert length(path) == pytest.approx(np.arccos(a @ b), rel=0.005)
        np.testing.assert_allclose(path[[0, -1]], [a, b], atol=1e-9)
    sample, model = roll
    ends = [sample.coordinates[:, 0].argmin(), sample.coordinates[:, 0].argmax()]
    assert length(model.geodesic(*sample.points[ends], 200)) == pytest.approx(
        length(sample.coordinates[ends]), rel=0.01
    )
    assert length(model.geodesic(sample.points[0], sample.points[0])) < 0.05


def test_a_geodesic_does_not_jump_between_noisy_sheets():
    sample = ROLL.sample(800, 0.5, seed=11)
    model, ends = (
        LSML().fit(sample.points),
        [sample.coordinates[:, 0].argmin(), sample.coordinates[:, 0].argmax()],
    )
    path = model.geodesic(*model.denoise(sample.points[ends]))
    assert length(path) == pytest.approx(length(sample.coordinates[ends]), rel=0.03)


def test_the_surface_covers_the_hole():
    surface = reconstruct_surface(LSML().fit(HEMISPHERE.sample(300, hole=True, seed=11).points))
    used = surface.vertices[surface.cells]
    assert np.abs(radii(used) - 1).mean() < 0.02
    shadows = np.abs(np.linalg.det(used[:, 1:, :2] - used[:, :1, :2])) / 2
    assert shadows.sum() == pytest.approx(np.pi, rel=0.03)
    assert surface.unseen[surface.sites[:, 2].argmax()]


def test_several_manifolds_teach_a_new_one():
    rng = np.random.default_rng(0)
    sizes = np.repeat([1, 1.05, 2, 2.05], 25)  # closer to each other than their own points are
    points = sizes[:, None] * circle(rng.uniform(0, 2 * np.pi, 100))
    model = LSML(1).fit(points, groups=sizes)
    np.testing.assert_allclose(radii(model.traverse([1.5, 0], [0, 3 * np.pi], 100)), 1.5, rtol=0.02)
    assert model.n_pieces_ == 4
    assert model.errors_[-1] < LSML(1).fit(points).errors_[-1] / 3


@pytest.mark.parametrize(("dimension", "coordinates"), [(1, 6), (3, 7), (2, 150)])
def test_any_dimensions(dimension, coordinates):
    points, flat = sheets.placed(
        sheets.bent_again_and_again(dimension, 2), 300, coordinates=coordinates, seed=11
    )
    model = LSML(dimension).fit(points)
    assert embedding_error(model.embedding_, flat) < 0.005
    tangents = model.tangents(points[:7])
    assert tangents.shape == (7, coordinates, dimension)
    np.testing.assert_allclose(tangents.mT @ tangents - np.eye(dimension), 0, atol=1e-10)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e9, 0), (1, 1e7)])
def test_units_and_position_do_not_matter(roll, scale, shift):
    sample, model = roll
    moved = LSML().fit_transform(scale * sample.points + shift) / scale
    np.testing.assert_allclose(np.abs(moved), np.abs(model.embedding_), atol=0.05)


def test_repeats_and_row_order_change_nothing(roll):
    sample, model = roll
    rows = np.random.default_rng(0).permutation(np.r_[np.arange(300), np.zeros(100, int), np.arange(150)])
    np.testing.assert_allclose(LSML().fit_transform(sample.points[rows]), model.embedding_[rows], atol=1e-9)


def test_points_beyond_the_anchors_are_embedded_too(monkeypatch):
    monkeypatch.setattr(space, "MOST_ANCHORS", 300)
    sample = S_CURVE.sample(3000, seed=11)
    model = LSML().fit(sample.points)
    assert model.n_anchors_ == 300
    assert embedding_error(model.embedding_, sample.coordinates) < 0.01


def test_a_dense_noisy_cloud_is_seen_above_its_noise():
    sample = S_CURVE.sample(12_000, 0.1, seed=11)
    assert embedding_error(LSML().fit_transform(sample.points), sample.coordinates) < 0.15


def test_outliers_and_scan_lines_do_no_harm():
    sample = ROLL.place(*np.mgrid[0:1:120j, 0:1:6j].reshape(2, -1))
    strays = np.r_[np.random.default_rng(0).uniform(-30, 30, (8, 3)), [[1e4, 0, 0]]]
    assert (
        embedding_error(LSML(n_basis=64).fit_transform(np.r_[sample.points, strays])[:-9], sample.coordinates)
        < 0.02
    )


def test_separate_pieces_lie_side_by_side_and_have_no_geodesic():
    sample = S_CURVE.sample(150, seed=11)
    model = LSML().fit(np.r_[sample.points, np.add(sample.points, (6, 0, 0))])
    left, right = sorted(np.split(model.embedding_, 2), key=lambda piece: piece[0, 0])
    assert model.n_pieces_ == 2
    assert left[:, 0].max() < right[:, 0].min()
    assert max(embedding_error(piece, sample.coordinates) for piece in (left, right)) < 0.05
    with pytest.raises(Refusal, match="separate pieces"):
        model.geodesic(sample.points[0], sample.points[0] + (6, 0, 0))


def test_closed_manifolds_are_cut_open_but_walked_whole():
    rng = np.random.default_rng(0)
    ring = LSML(1).fit(circle(np.arange(80) * np.pi / 40))
    assert ring.cut_
    assert np.ptp(ring.embedding_) == pytest.approx(2 * np.pi * 79 / 80, rel=0.01)
    ends = ring.inverse_transform([ring.embedding_.min(axis=0), ring.embedding_.max(axis=0)])
    assert length(ring.geodesic(*ends)) < 0.1

    sphere = rng.normal(size=(400, 3))
    sphere /= radii(sphere)[:, None]
    model = LSML(n_basis=64).fit(sphere)
    assert np.abs(sphere[:, None] @ model.tangents(sphere)).mean() < 0.01
    assert model.cut_ or model.distortion_ > 0.1


def test_folds_too_fine_for_the_basis_are_reported_and_still_embedded():
    flat = np.random.default_rng(0).random((1500, 2)) * (10, 2)
    model = LSML(n_basis=8).fit(np.c_[sheets.curve(lambda s: 0.9 * np.sin(3 * s), flat[:, 0]), flat[:, 1]])
    assert model.too_coarse_
    assert embedding_error(model.embedding_, flat) < 0.03


def test_regularisation_steadies_a_large_basis():
    sample = S_CURVE.sample(200, 0.05, seed=11)
    with_it, without = (LSML(n_basis=128, regularisation=ridge).fit(sample.points) for ridge in (None, 0))
    errors = [tangent_error(model.tangents(sample.points), sample.tangents) for model in (with_it, without)]
    assert errors[0] < errors[1] / 1.5
    assert without.errors_[-1] < with_it.errors_[-1]


def test_snapshots_show_a_random_start_settling_and_can_be_cancelled():
    points, model = circle(np.random.default_rng(0).uniform(0, 2, 60)), LSML(1, init="random", n_basis=2)
    rounds = [snapshot for snapshot in model.iterate(points) if not snapshot.is_trial]
    assert [snapshot.error for snapshot in rounds] == model.errors_.tolist()
    assert rounds[-1].error < rounds[0].error
    np.testing.assert_array_equal(rounds[-1].tangents(points), model.tangents(points))
    progress = Progress()
    with pytest.raises(Cancelled):
        for _ in model.iterate(points, progress=progress):
            progress.cancel()


@pytest.mark.parametrize(
    ("points", "groups", "words"),
    [
        (np.eye(3), None, "at least 4 different ones, and there are only 3"),
        (np.ones((50, 3)), None, "only 1 sample"),
        (np.arange(50.0)[:, None] * (1, 2, 3), None, "span only 1 of the 2"),
        (np.arange(50.0)[:, None], None, "does not fit"),
        (np.eye(9), np.arange(9), "No group"),
    ],
)
def test_what_cannot_be_learned_is_named(points, groups, words):
    with pytest.raises(Refusal, match=words):
        LSML().fit(points, groups=groups)


@pytest.mark.parametrize("seed", range(25))
def test_any_small_cloud_gives_finite_results(seed):
    rng = np.random.default_rng(seed)
    coordinates, count = rng.integers(1, 6), rng.integers(8, 60)
    points = rng.normal(size=(count, coordinates)) * 2
    points = points.round() if seed % 2 else points
    settings = {
        "n_neighbors": rng.choice([None, 1, 99]),
        "n_basis": rng.choice([None, 1, 99]),
        "regularisation": rng.choice([None, 0]),
    }
    model = LSML(int(rng.integers(1, min(coordinates, 3) + 1)), max_iter=4, **settings).fit(points)
    far = points + 100
    results = [model.embedding_, model.transform(far), model.tangents(far), model.denoise(points)]
    results += [model.inverse_transform(model.embedding_), model.traverse(points[0], points[1], 4)]
    if surface := reconstruct_surface(model):
        results += [surface.vertices, surface.sites]
    assert all(np.isfinite(result).all() for result in results)


@pytest.mark.parametrize("route", ["traverse", "geodesic"])
def test_a_route_needs_a_step(route):
    points = circle(np.linspace(0, 3, 30))
    with pytest.raises(ValueError, match="steps"):
        getattr(LSML(1).fit(points), route)(points[0], points[9], steps=0)
