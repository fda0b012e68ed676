"""Simulated nodes: real `Node`s, whose keys and absences follow from one secret of the simulation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node, decode
from fedmoji.client.phones import Hosted
from fedmoji.client.reporter import Rehearsal
from fedmoji.client.work import Direct
from fedmoji.common.code import Code
from fedmoji.common.privacy.stream import Stream, derive
from fedmoji.common.protocol import Ask
from fedmoji.common.roster import Roster
from fedmoji.simulations.staging import DEFAULT_HELPERS


@dataclass(frozen=True)
class Cast:
    """The nodes of one simulated run, each known by its partition, from 0.

    The first `nodes` host the phones, and the first `helpers` are the roster.
    """

    nodes: int
    secret: bytes  # behind the keys and the absences
    split: bytes  # behind each phone's role
    seed: bytes | None = None  # behind the noise, which it makes known
    dropout: float = 0
    code: Code = field(default_factory=dict)
    helpers: int = DEFAULT_HELPERS

    def __len__(self) -> int:
        return max(self.nodes, self.helpers)

    @cached_property
    def roster(self) -> Roster:
        return Roster(self._keys(partition).card for partition in range(self.helpers))

    def hosting(self, partition: int, phones: Sequence[Hosted]) -> Direct | None:
        return Direct(phones, self.code) if partition < self.nodes else None

    def node(self, partition: int, hosting: Direct | None, ledger: Ledger | None = None) -> Node:
        rehearsal = Rehearsal(self.split, self.seed and derive(self.seed, b"node %d" % partition))
        return Node(self._keys(partition), self.roster, ledger or Ledger.in_memory(), hosting, rehearsal)

    def handle(self, partition: int, node: Node, body: bytes) -> bytes | None:
        """The node's reply, or None where it is away. In each release, other nodes send no report."""
        if self.dropout and isinstance(message := decode(body), Ask):
            count = math.floor(self.dropout * self.nodes + 0.5)
            if partition in _absent(self.seed or self.secret, message.request.index, self.nodes, count):
                return None
        return node.handle(body)

    def _keys(self, partition: int) -> NodeKeys:
        return NodeKeys(derive(self.secret, b"node %d" % partition))


@lru_cache(maxsize=1)
def _absent(secret: bytes, release: int, nodes: int, count: int) -> frozenset[int]:
    """One node at least stays."""
    draws = Stream(derive(secret, b"absences %d" % release)).words(nodes)
    return frozenset(np.argsort(draws)[: min(count, nodes - 1)].tolist())
