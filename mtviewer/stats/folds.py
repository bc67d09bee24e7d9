"""Seeded folds for cross-validation."""

import numpy as np

from mtviewer.arrays import Array


def assign_folds(groups: Array, most: int) -> list[Array]:
    """The held-out indices of up to `most` folds of even size. Samples of one group share a fold."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(0).permutation(len(sizes))
    filled = np.zeros(min(most, len(sizes)), dtype=int)
    fold_of = np.empty(len(sizes), dtype=int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return [np.flatnonzero(fold_of[members] == fold) for fold in range(len(filled))]
