"""The per-pixel loops behind the coefficient field. Rows are sliced first, so that the loops vectorise."""

from typing import Any

import numpy as np

from mtviewer.arrays import Array, inline, kernel

_f: Any = np.float32
_SWEEPS = 6
_OVERSHOOT = 1.8
_NOISE = 4.0  # a squared residual well below this is punished as a square, one above it by its size
SEARCH_MARGIN = 3
_SEARCH_COST = 0.2  # grey levels for each pixel of shift


@inline
def _visible(x: float, y: float, width: int, height: int) -> float:
    """1 inside the frame, falling to nearly 0 three pixels outside."""
    depth = min(min(x, _f(width - 1) - x), min(y, _f(height - 1) - y))
    return min(max(depth * _f(1 / 3) + _f(1), _f(1e-3)), _f(1))


@kernel
def blend(first: Array, second: Array, field: Array, time: float) -> Array:
    """Mix two frames that have been warped to `time`. What one of them does not show comes from the other."""
    height, width = first.shape
    mixed = np.empty_like(first)
    past, future = _f(time), _f(1 - time)
    for y in range(height):
        a, b, u, v, out = first[y], second[y], field[0, y], field[1, y], mixed[y]
        for x in range(width):
            early = future * _visible(_f(x) - past * u[x], _f(y) - past * v[x], width, height)
            late = past * _visible(_f(x) + future * u[x], _f(y) + future * v[x], width, height)
            out[x] = a[x] + (b[x] - a[x]) * late / (early + late)
    return mixed


@kernel
def _links(field: Array, stiffness: float) -> tuple[Array, Array]:
    """How strongly each pixel is tied to the one on its left, and to the one above."""
    _, height, width = field.shape
    left, above = np.zeros((height, width + 1), _f), np.zeros((height + 1, width), _f)
    for y in range(height):
        below = min(y + 1, height - 1)
        u, u_right, u_below = field[0, y], field[0, y, 1:], field[0, below]
        v, v_right, v_below = field[1, y], field[1, y, 1:], field[1, below]
        across, down = left[y, 1:], above[y + 1]
        for x in range(width - 1):
            slope = (u_right[x] - u[x]) ** 2 + (v_right[x] - v[x]) ** 2
            slope += (u_below[x] - u[x]) ** 2 + (v_below[x] - v[x]) ** 2
            across[x] = down[x] = _f(stiffness) / np.sqrt(slope + _f(1))
        down[width - 1] = down[width - 2]
    above[height] = 0
    return left, above


@kernel
def _systems(
    hx: Array, hy: Array, change: Array, field: Array, left: Array, above: Array, time: float
) -> Array:
    """Each pixel's 2×2 normal equations: three entries of the inverse, then the right-hand side."""
    _, height, width = field.shape
    # Were the five planes interleaved by row, LLVM would take them to overlap and run the loop unvectorised.
    systems = np.empty((5, height, width), _f)
    past, future = _f(time), _f(1 - time)
    for y in range(height):
        west, east, north, south = left[y], left[y, 1:], above[y], above[y + 1]
        u, v = field[0, y], field[1, y]
        a, a_w, a_e, a_n, a_s = hx[y + 1, 1:], hx[y + 1], hx[y + 1, 2:], hx[y, 1:], hx[y + 2, 1:]
        b, b_w, b_e, b_n, b_s = hy[y + 1, 1:], hy[y + 1], hy[y + 1, 2:], hy[y, 1:], hy[y + 2, 1:]
        c, c_w, c_e = change[y + 1, 1:], change[y + 1], change[y + 1, 2:]
        c_n, c_s = change[y, 1:], change[y + 2, 1:]
        for x in range(width):
            early = _visible(_f(x) - past * u[x], _f(y) - past * v[x], width, height)
            late = _visible(_f(x) + future * u[x], _f(y) + future * v[x], width, height)
            seen = _f(min(early, late) > _f(0.83))
            ax, bx, cx = a_e[x] - a_w[x], b_e[x] - b_w[x], c_e[x] - c_w[x]
            ay, by, cy = a_s[x] - a_n[x], b_s[x] - b_n[x], c_s[x] - c_n[x]
            plain = seen / np.sqrt(c[x] * c[x] + _f(_NOISE))
            edges = seen / np.sqrt(cx * cx + cy * cy + _f(_NOISE))
            xx = plain * a[x] * a[x] + edges * (ax * ax + ay * ay)
            xy = plain * a[x] * b[x] + edges * (ax * bx + ay * by)
            yy = plain * b[x] * b[x] + edges * (bx * bx + by * by)
            tie = west[x] + east[x] + north[x] + south[x] + _f(1e-4)
            scale = _f(1) / (max(xx * yy - xy * xy, _f(0)) + tie * (xx + yy + tie))
            systems[0, y, x], systems[2, y, x] = (yy + tie) * scale, (xx + tie) * scale
            systems[1, y, x] = -xy * scale
            systems[3, y, x] = plain * a[x] * c[x] + edges * (ax * cx + ay * cy) + xx * u[x] + xy * v[x]
            systems[4, y, x] = plain * b[x] * c[x] + edges * (bx * cx + by * cy) + xy * u[x] + yy * v[x]
    return systems


@kernel
def relax(hx: Array, hy: Array, change: Array, field: Array, time: float, stiffness: float) -> Array:
    """The field that better explains `change` by the tangent images `hx` and `hy`, all padded by one pixel.

    Red-black over-relaxation. Each half-sweep runs one row behind the last, so the rows stay in the cache.
    """
    _, height, width = field.shape
    left, above = _links(field, stiffness)
    systems = _systems(hx, hy, change, field, left, above, time)
    us, vs = np.zeros((height + 2, width + 2), _f), np.zeros((height + 2, width + 2), _f)
    for y in range(height):
        u, v, u_start, v_start = us[y + 1, 1:], vs[y + 1, 1:], field[0, y], field[1, y]
        for x in range(width):
            u[x], v[x] = u_start[x], v_start[x]
    colours = np.zeros(width + 1, _f)
    colours[::2] = _OVERSHOOT
    du, dv = np.empty(width, _f), np.empty(width, _f)
    for front in range(height + 2 * _SWEEPS):
        pace = colours[front % 2 :]
        for y in range(min(front, height - 1), max(front - 2 * _SWEEPS, -1), -1):
            west, east, north, south = left[y], left[y, 1:], above[y], above[y + 1]
            u, u_w, u_e, u_n, u_s = us[y + 1, 1:], us[y + 1], us[y + 1, 2:], us[y, 1:], us[y + 2, 1:]
            v, v_w, v_e, v_n, v_s = vs[y + 1, 1:], vs[y + 1], vs[y + 1, 2:], vs[y, 1:], vs[y + 2, 1:]
            for x in range(width):
                p = west[x] * u_w[x] + east[x] * u_e[x] + north[x] * u_n[x] + south[x] * u_s[x]
                q = west[x] * v_w[x] + east[x] * v_e[x] + north[x] * v_n[x] + south[x] * v_s[x]
                p, q = p + systems[3, y, x], q + systems[4, y, x]
                du[x] = pace[x] * (systems[0, y, x] * p + systems[1, y, x] * q - u[x])
                dv[x] = pace[x] * (systems[1, y, x] * p + systems[2, y, x] * q - v[x])
            for x in range(width):
                u[x] += du[x]
                v[x] += dv[x]
    return np.stack((us[1:-1, 1:-1], vs[1:-1, 1:-1]))


@kernel
def best_shifts(first: Array, second: Array, reach: int) -> Array:
    """For each pixel, the whole shift within `reach` at which the 7×7 windows agree best.

    `first` is padded by `SEARCH_MARGIN`, and `second` by `reach` more.
    """
    rows, columns = first.shape
    span, choices = 2 * SEARCH_MARGIN, 2 * reach + 1
    width = columns - span
    sums = np.zeros((choices**2, columns), _f)
    shifts = np.empty((2, rows - span, width), _f)
    least, best = np.empty(width, _f), np.zeros(width, np.int32)
    costs = np.hypot(np.arange(choices**2) // choices - reach, np.arange(choices**2) % choices - reach)
    for y in range(rows):
        least[:] = np.inf
        for down in range(choices):
            for across in range(choices):
                choice = np.int32(down * choices + across)
                s, a, b = sums[choice], first[y], second[y + down, across:]
                for x in range(columns):
                    s[x] += abs(a[x] - b[x])
                if y < span:
                    continue
                cost = _f(49 * _SEARCH_COST * costs[choice])
                a, b = first[y - span], second[y - span + down, across:]
                for x in range(width):
                    total = cost + s[x] + s[x + 1] + s[x + 2] + s[x + 3] + s[x + 4] + s[x + 5] + s[x + 6]
                    best[x] = choice if total < least[x] else best[x]
                    least[x] = min(total, least[x])
                for x in range(columns):
                    s[x] -= abs(a[x] - b[x])
        if y >= span:
            for x in range(width):
                shifts[0, y - span, x] = best[x] % choices - reach
                shifts[1, y - span, x] = best[x] // choices - reach
    return shifts


@kernel
def carry(field: Array, costs: Array, time: float) -> Array:
    """Move each vector along itself for `time`. Where several land, the cheapest stays."""
    _, height, width = field.shape
    moved, least = field.copy(), np.full((height, width), np.inf, _f)
    for y in range(height):
        for x in range(width):
            u, v = field[0, y, x], field[1, y, x]
            to_x, to_y = x + time * u, y + time * v
            if -1 < to_x < width and -1 < to_y < height:
                left, top = int(to_x + 1) - 1, int(to_y + 1) - 1
                for row in range(max(top, 0), min(top + 2, height)):
                    for column in range(max(left, 0), min(left + 2, width)):
                        cost = costs[y, x] + abs(to_x - column) + abs(to_y - row)
                        if cost < least[row, column]:
                            least[row, column], moved[0, row, column], moved[1, row, column] = cost, u, v
    return moved
