"""A federation of real nodes in one process, with a hook on what passes between them and the server."""

import os
from dataclasses import dataclass

import numpy as np

from fedmoji.client.answers.registry import answers
from fedmoji.client.app import client_app
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node, Rehearsal
from fedmoji.client.vectors import Rows
from fedmoji.common import protocol, vocabulary
from fedmoji.common.plan import Plan, Request
from fedmoji.common.privacy import accounting
from fedmoji.common.queries.base import Query
from fedmoji.common.roster import Roster
from fedmoji.server.link import Link
from fedmoji.server.private_sum import PrivateSum
from fedmoji.simulations.embedded import EmbeddedGrid
from tests.people import JANUARY_2025, Person, phones_of


class Tally(Query):
    """A phone's number of messages, in every value."""

    size: int = 3

    @property
    def dimension(self):
        return self.size


@answers(Tally)
def tally(query, batch):
    return Rows(np.repeat(batch.histories.messages[:, None], query.size, axis=1))


def plan_of(roster_fingerprint=bytes(32), **changes):
    defaults = {"epsilon": 4, "delta": 1e-6, "trust": "distributed", "seeded": False, "holdout": 0.2}
    fixed = {"run": os.urandom(32), "roster": roster_fingerprint, "vocabulary": vocabulary.DIGEST}
    return Plan(**defaults | fixed | {"labels": (), "code": (), "period": None} | changes)


def request_of(plan, query=None, index=0, share=0.1):
    query, multiplier = query or Tally(), accounting.noise_multiplier(share * plan.rho)
    return Request(plan=plan, index=index, kind=type(query).__name__, query=query.encode(), noise_multiplier=multiplier)


@dataclass
class Federation:
    """Unless told otherwise, member m hosts one phone, with m + 1 messages."""

    keys: list[NodeKeys]
    roster: Roster
    nodes: list[Node]

    @classmethod
    def of(cls, size, rehearsal=False, hosted=None):
        keys = sorted(
            (NodeKeys(bytes([1]) + member.to_bytes(31)) for member in range(size)), key=lambda k: k.card.signing
        )
        roster = Roster(each.card for each in keys)
        nodes = [
            Node(
                own,
                roster,
                Ledger.in_memory(),
                [hosted[member] if hosted else phones_of([Person("a", ((JANUARY_2025, "hi"),) * (member + 1))])],
                Rehearsal(bytes(32), None) if rehearsal else None,
            )
            for member, own in enumerate(keys)
        ]
        return cls(keys, roster, nodes)

    def plan(self, **changes):
        return plan_of(self.roster.fingerprint, **changes)

    def say(self, member, message):
        return protocol.decode(self.nodes[member].handle(protocol.encode(message)))

    def grid(self, between=None):
        """`between(member, message, reply)` gives the bytes that reach the server, or None for a dropout."""

        def handle(body, context):
            member = context.node_config["partition-id"]
            if between is None:
                return self.nodes[member].handle(body)
            return between(member, protocol.decode(body), lambda: self.nodes[member].handle(body))

        return EmbeddedGrid(client_app(handle), len(self.nodes))

    def sums(self, between=None, **changes):
        link = Link(self.grid(between), self.roster, self.plan(**changes), patience=5)
        link.connect(0, lambda nodes: None)
        return PrivateSum(link)
