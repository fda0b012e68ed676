"""A federation of real nodes in one process, with a hook on what passes between them and the server."""

import hashlib
import os
from dataclasses import dataclass

import numpy as np

from fedmoji.client.answers.registry import answers
from fedmoji.client.app import client_app
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.client.reporter import Rehearsal
from fedmoji.client.vectors import Rows
from fedmoji.client.work import SIMULATED, Direct
from fedmoji.common import protocol, vocabulary
from fedmoji.common.plan import Plan, Request
from fedmoji.common.protocol import Ask, Open
from fedmoji.common.queries.base import Query
from fedmoji.common.roster import Roster
from fedmoji.server.job import Limits
from fedmoji.server.link import Link
from fedmoji.server.post import Post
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
    return Plan(**defaults | fixed | {"labels": (), "code": (), "packages": (), "period": None} | changes)


def ask_of(plan, query=None, index=0, share=0.1, keys=()):
    query = query or Tally()
    request = Request(
        plan=plan,
        index=index,
        kind=type(query).__name__,
        query=hashlib.sha256(query.encode()).digest(),
        dimension=query.dimension,
        noise_multiplier=plan.noise_multiplier(share * plan.rho),
        keys=keys,
    )
    return Ask(request=request, query=query.encode())


def hosting(phones):
    return Direct([phones], {}, SIMULATED.model_copy(update={"phones": max(len(phones), 1)}))


def person(messages, name="a"):
    return Person(name, ((JANUARY_2025, "hi"),) * messages)


@dataclass
class Federation:
    """The first nodes are the helpers. Unless told otherwise, node n hosts one phone, with n + 1 messages."""

    keys: list[NodeKeys]
    roster: Roster
    nodes: list[Node]

    @classmethod
    def of(cls, size, helpers=5, rehearsal=False, hosted=None):
        keys = sorted((NodeKeys(bytes([1]) + at.to_bytes(31)) for at in range(size)), key=lambda k: k.card.signing)
        roster = Roster(each.card for each in keys[:helpers])
        nodes = [
            Node(
                own,
                roster,
                Ledger.in_memory(),
                hosting(hosted[at] if hosted else phones_of([person(at + 1)])),
                Rehearsal(bytes(32), None) if rehearsal else None,
            )
            for at, own in enumerate(keys)
        ]
        return cls(keys, roster, nodes)

    def restart(self, at, ledger, phones=None):
        """As a new process would be, with nothing but this ledger."""
        self.nodes[at] = Node(self.keys[at], self.roster, ledger, hosting(phones or phones_of([person(at + 1)])))

    def plan(self, **changes):
        return plan_of(self.roster.fingerprint, **changes)

    def say(self, at, message):
        return protocol.decode(self.nodes[at].handle(protocol.encode(message)))

    def opened(self, plan, query=None, index=0, share=0.1):
        """The `Ask` of a release, with a key from every helper."""
        helpers = range(len(self.roster)) if plan.has_helpers else ()
        return ask_of(plan, query, index, share, tuple(self.say(at, Open(plan=plan, index=index)) for at in helpers))

    def grid(self, between=None):
        """`between(node, message, reply)` gives the bytes that reach the server, or None for a node that is away."""

        def handle(body, context):
            at = context.node_config["partition-id"]
            if between is None:
                return self.nodes[at].handle(body)
            return between(at, protocol.decode(body), lambda: self.nodes[at].handle(body))

        return EmbeddedGrid(client_app(handle), len(self.nodes))

    def sums(self, between=None, patience=0.05, **changes):
        link = Link(Post(self.grid(between)), self.roster, self.plan(**changes), Limits(patience=patience))
        link.connect(len(self.nodes), lambda nodes: None)
        return PrivateSum(link)
