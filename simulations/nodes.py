"""Simulated nodes: real `Node`s, whose keys, phones and absences follow from one secret of the simulation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node, Rehearsal
from fedmoji.client.phones import Hosted
from fedmoji.common import protocol
from fedmoji.common.code import Code
from fedmoji.common.privacy.graph import quorum
from fedmoji.common.privacy.stream import Stream, derive
from fedmoji.common.protocol import Collect, Confirm, Open, Unmask
from fedmoji.common.roster import Roster

_STAGES = (Open, Collect, Confirm, Unmask)


@dataclass(frozen=True)
class Cast:
    """The nodes of one simulated run. A node is known by its partition, from 0."""

    nodes: int
    secret: bytes  # behind the keys and the absences
    split: bytes  # behind each phone's role
    seed: bytes | None = None  # behind the noise, which it makes known
    dropout: float = 0
    code: Code = field(default_factory=dict)

    @cached_property
    def keys(self) -> list[NodeKeys]:
        return [NodeKeys(derive(self.secret, b"node %d" % partition)) for partition in range(self.nodes)]

    @cached_property
    def roster(self) -> Roster:
        return Roster(keys.card for keys in self.keys)

    def node(self, partition: int, phones: Sequence[Hosted]) -> Node:
        rehearsal = Rehearsal(self.split, self.seed and derive(self.seed, b"node %d" % partition))
        return Node(self.keys[partition], self.roster, Ledger.in_memory(), phones, rehearsal, self.code)

    def handle(self, partition: int, node: Node, body: bytes) -> bytes | None:
        """The node's reply, or None where it has dropped out. In each release, others do, at any stage."""
        if self.dropout:
            message = protocol.decode(body)
            request = message.request if isinstance(message, Open) else node.release and node.release.request
            if request and type(message) is self._absences(request.index).get(partition):
                return None
        return node.handle(body)

    def _absences(self, release: int) -> dict[int, type]:
        draws = Stream(derive(self.seed or self.secret, b"absences %d" % release)).words(self.nodes)
        count = math.floor(self.dropout * self.nodes + 0.5)
        if self.dropout <= 0.2:  # rounding must not turn what a run survives into more
            count = min(count, self.nodes - quorum(self.nodes))
        absent = np.argsort(draws)[:count]
        return {int(partition): _STAGES[draws[partition] % len(_STAGES)] for partition in absent}
