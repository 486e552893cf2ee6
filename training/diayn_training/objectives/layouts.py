"""Spreading skills evenly over a space."""

import math

import numpy as np
from scipy.cluster.vq import kmeans

from diayn_serving.arrays import Floats

_SKILLS_IN_ONE_RING = 20


def spread_velocities(count: int, dimensions: int, turning: bool) -> tuple[Floats, Floats]:
    """(count, dimensions) velocities within the unit ball, and (count,) turns within ±1.

    From three skills on, the first stands still. From seven on, if `turning`, some go in arcs.
    """
    if count == 2:
        return np.eye(1, dimensions) * [[1.0], [-1.0]], np.zeros(2)
    pairs = max(1, count // 16) if turning and count >= 7 else 0
    straight = count - 1 - 2 * pairs
    moving = _line(straight) if dimensions == 1 else _rings(straight)
    arcs = np.repeat(np.eye(1, dimensions), 2 * pairs, 0)
    turns = np.outer(1 - np.arange(pairs) / max(pairs, 1), [1, -1]).ravel()
    velocities = np.concatenate([np.zeros((1, dimensions)), moving, arcs])
    return velocities, np.concatenate([np.zeros(1 + straight), turns])


def _line(count: int) -> Floats:
    ahead, behind = math.ceil(count / 2), count // 2
    speeds = [np.arange(1, ahead + 1) / ahead, -np.arange(1, behind + 1) / behind]
    return np.concatenate(speeds)[:, None]


def _rings(count: int) -> Floats:
    """Each ring has a share of the skills in proportion to its radius, the outermost first."""
    rings = math.ceil(math.sqrt(count / _SKILLS_IN_ONE_RING))
    radii = np.arange(rings, 0, -1) / rings
    sizes = np.diff(np.round(count * np.cumsum([0, *radii]) / radii.sum())).astype(int)
    points = np.concatenate(
        [r * np.exp(2j * np.pi * np.arange(n) / n) for r, n in zip(radii, sizes, strict=True)]
    )
    return np.stack([points.real, points.imag], 1)


def spread_places(count: int, points: Floats, first: Floats) -> Floats:
    """(count, d): `first`, then places far apart that the (N, d) points show to be reachable."""
    # Cluster centres, because the farthest single points are at the very edge of reach.
    clusters = min(8 * count, len(points))
    centres, _ = kmeans(points, points[:clusters], thresh=1e-3)
    chosen, distance = [first], np.linalg.norm(centres - first, axis=1)
    while len(chosen) < count:
        chosen.append(centres[distance.argmax()])
        distance = np.minimum(distance, np.linalg.norm(centres - chosen[-1], axis=1))
    return np.array(chosen)
