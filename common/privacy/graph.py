"""Which nodes mask with which, and how many must survive. It follows from the roster, never from the server."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fedmoji.common.privacy.stream import Stream, derive

COMPLETE_UP_TO = 64
FAILURE = 1e-6


def quorum(nodes: int) -> int:
    """The fewest survivors whose sum may be unmasked: 80% of the roster, rounded up."""
    return -(-4 * nodes // 5)


def degree(nodes: int) -> int:
    """The fewest neighbours with which a random fifth dropping out almost never leaves a node short."""
    if nodes <= COMPLETE_UP_TO:
        return nodes - 1
    from scipy.stats import hypergeom  # slow to load, and small rosters do without

    dropped = nodes - quorum(nodes)
    return next(
        neighbours
        for neighbours in range(2, nodes, 2)
        if nodes * hypergeom.sf(neighbours // 2 - 1, nodes - 1, dropped, neighbours) < FAILURE
    )


@dataclass(frozen=True)
class Graph:
    """Node i's circle is itself and its neighbours: the nodes i + step, around the roster."""

    nodes: int
    steps: tuple[int, ...]
    threshold: int  # shares that rebuild a secret: over half a circle, so no node gives up both of its own

    @property
    def quorum(self) -> int:
        return quorum(self.nodes)

    def neighbours(self, member: int) -> list[int]:
        """In the order of the Shamir shares."""
        return [(member + step) % self.nodes for step in self.steps[1:]]

    def place(self, member: int, neighbour: int) -> int:
        """Where `neighbour` stands among the neighbours of `member`."""
        return bisect_left(self.steps, (neighbour - member) % self.nodes) - 1

    def protects(self, summed: Sequence[int], signers: Sequence[int]) -> bool:
        """Whether unmasking `summed` can show nothing but one total that holds the noise of a quorum.

        The signers must be one connected whole, and every summed node must be tied to it many times over.
        """
        if len(signers) < self.quorum:
            return False
        if len(self.steps) == self.nodes:
            return True
        position = np.full(self.nodes, -1)
        position[list(signers)] = np.arange(len(signers))
        ties = position[(np.array(summed)[:, None] + self.steps) % self.nodes]
        if (ties >= 0).sum(axis=1).min() < self.threshold:
            return False
        ties = ties[ties[:, 0] >= 0]
        rows, columns = np.nonzero(ties >= 0)
        edges = sparse.coo_array((np.ones(len(rows)), (ties[rows, 0], ties[rows, columns])), (len(signers),) * 2)
        return bool(connected_components(edges, directed=False, return_labels=False) == 1)


@lru_cache(maxsize=16)
def graph_of(nodes: int, fingerprint: bytes) -> Graph:
    """Complete for a small roster, and sparse above (Bell et al. 2020).

    The sparse graph's steps are random, not the nearest: a ring could be cut by dropping two short arcs.
    """
    neighbours = degree(nodes)
    if neighbours == nodes - 1:
        return Graph(nodes, tuple(range(nodes)), quorum(nodes))
    stream, forward = Stream(derive(fingerprint, b"graph")), {1}
    while len(forward) < neighbours // 2:
        forward.add(1 + int(stream.words(1)[0]) % ((nodes - 1) // 2))
    steps = sorted({0} | forward | {nodes - step for step in forward})
    return Graph(nodes, tuple(steps), neighbours // 2 + 1)
