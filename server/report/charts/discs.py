"""Where a network's emoji stand: each community in a disc of its own, so that no two overlap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fedmoji.common.arrays import Floats

_SPACING = 22  # of a sunflower spiral; its nearest seeds lie 1.5 times this apart, for emoji 22 wide
_MARGIN = 20
_GAP = 12
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

Graph = dict[str, set[str]]


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    radius: float
    places: dict[str, tuple[int, int]]


def placed(links: Sequence[tuple[str, str]], communities: Sequence[Sequence[str]]) -> list[Disc]:
    graph: Graph = {member: set() for members in communities for member in members}
    for first, second in links:
        graph[first].add(second)
        graph[second].add(first)
    discs: list[Disc] = []
    for members in communities:
        offsets = _seated(graph, members)
        radius = float(np.linalg.norm(offsets, axis=1).max()) + _MARGIN
        friends = [place for disc in discs for other, place in disc.places.items() if graph[other] & set(members)]
        centre = _free_spot(discs, radius, friends)
        places = {member: (round(x), round(y)) for member, (x, y) in zip(members, centre + offsets, strict=True)}
        discs.append(Disc(round(centre[0]), round(centre[1]), round(radius), places))
    return discs


def _seated(graph: Graph, members: Sequence[str]) -> Floats:
    """The seeds of a sunflower, each given to the member nearest to it by classical scaling of their steps apart."""
    from scipy.sparse import csgraph, csr_array  # slow to load, and most commands draw no network

    turns = np.arange(len(members))
    seats = _SPACING * np.sqrt(turns + 0.5) * np.exp(1j * _GOLDEN_ANGLE * turns)
    points = np.column_stack([seats.real, seats.imag])
    points -= points.mean(axis=0)
    steps = csgraph.shortest_path(np.array([[other in graph[member] for other in members] for member in members]))
    squares = np.minimum(steps, steps[np.isfinite(steps)].max() + 1) ** 2
    sizes, axes = np.linalg.eigh(squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares.mean() - squares)
    layout = np.pad(axes * np.sqrt(sizes.clip(0)), ((0, 0), (1, 0)))[:, -2:]
    costs = 1 + np.rint(100 * _distances(layout, points) ** 2)
    _, chosen = csgraph.min_weight_full_bipartite_matching(csr_array(costs))
    return points[chosen]


def _free_spot(discs: Sequence[Disc], radius: float, friends: Sequence[tuple[int, int]]) -> Floats:
    """Touching an earlier disc: near the middle, and near the emoji that this community is linked to."""
    if not discs:
        return np.zeros(2)
    centres = np.array([(disc.x, disc.y) for disc in discs])
    reach = np.array([disc.radius for disc in discs]) + radius + _GAP
    angles = np.linspace(0, 2 * math.pi, 72, endpoint=False)
    spots = (centres[:, None] + reach[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])).reshape(-1, 2)
    spots = spots[(_distances(spots, centres) >= reach - 1e-6).all(axis=1)]
    cost = np.linalg.norm((spots - centres.mean(axis=0)) * (0.85, 1), axis=1)
    if friends:
        cost += 0.2 * _distances(spots, friends).mean(axis=1)
    return np.array(spots[cost.argmin()])


def _distances(these: ArrayLike, those: ArrayLike) -> Floats:
    return np.asarray(np.linalg.norm(np.asarray(these)[:, None] - np.asarray(those), axis=2))


def box_around(discs: Sequence[Disc]) -> tuple[int, int, int, int]:
    """Wide enough that a network of a few emoji is not blown up."""
    low = np.min([(disc.x - disc.radius, disc.y - disc.radius) for disc in discs], axis=0) - _GAP
    high = np.max([(disc.x + disc.radius, disc.y + disc.radius) for disc in discs], axis=0) + _GAP
    size = np.maximum(high - low, (420, 0))
    left, top = (low + high - size) / 2
    return round(left), round(top), round(size[0]), round(size[1])
