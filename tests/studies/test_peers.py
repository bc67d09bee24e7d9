import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_swiss_roll
from sklearn.manifold import Isomap

from mtviewer.studies.points.peers import peer_coordinates


@pytest.mark.filterwarnings("ignore:The number of connected components", "ignore:Changing the sparsity")
@pytest.mark.parametrize(
    "points",
    [
        make_swiss_roll(300, random_state=0)[0],
        make_blobs(120, 3, centers=5, cluster_std=0.3, random_state=0)[0],
    ],
    ids=["connected", "in pieces"],
)
def test_isomap_is_scikit_learn_s(points):
    expected = Isomap(n_neighbors=6).fit_transform(points)
    np.testing.assert_allclose(peer_coordinates("Isomap", points, 2, 6), expected, atol=1e-6)
