"""The server's side of secure aggregation for one release: relay, add up, and take the masks off the total."""

from collections.abc import Callable, Mapping

import numpy as np
from Crypto.Protocol.SecretSharing import Shamir

from fedmoji.common import protocol
from fedmoji.common.arrays import Words
from fedmoji.common.plan import Request
from fedmoji.common.privacy import masks
from fedmoji.common.privacy.graph import Graph
from fedmoji.common.protocol import Collect, Confirm, Confirmed, Masked, Offer, Open, Unmask, Unmasking
from fedmoji.server.link import Link


class Lost(Exception):
    """The masks of this release cannot be taken off."""

    def __init__(self, member: int | None = None) -> None:
        self.member = member  # whose seed could not be rebuilt, if that was the cause


def aggregate(link: Link, request: Request, dimension: int) -> tuple[Words, int]:
    """The sum of the surviving nodes' noisy vectors, and how many they are."""
    roster, graph, context = link.roster, link.roster.graph, request.context

    def sound_offer(member: int, offer: Offer) -> bool:
        statement = protocol.key_statement(context, offer.key.public, offer.key.commitment)
        return len(offer.shares) == len(graph.steps) - 1 and roster.signed(member, statement, offer.key.signature)

    offers = link.exchange(dict.fromkeys(link.members(), Open(request=request)), Offer, sound_offer)
    link.require(len(offers), "opened the release")
    offered = tuple(offers)

    def collect(member: int) -> Collect:
        peers = (peer for peer in graph.neighbours(member) if peer in offers)
        relayed = tuple((offers[peer].key, offers[peer].shares[graph.place(peer, member)]) for peer in peers)
        return Collect(context=context, offered=offered, offers=relayed)

    receipt = protocol.receipt_statement(context, offered)
    masked = link.exchange(
        {member: collect(member) for member in offered},
        Masked,
        lambda member, reply: len(reply.vector) == 8 * dimension and roster.signed(member, receipt, reply.receipt),
    )
    link.require(len(masked), "sent their masked sums")
    summed = tuple(masked)

    survivors = protocol.survivor_statement(context, offered, summed)
    signed = link.exchange(
        dict.fromkeys(summed, Confirm(context=context, summed=summed)),
        Confirmed,
        lambda member, reply: roster.signed(member, survivors, reply.signature),
    )
    link.require(len(signed), "signed the list of survivors")
    if not graph.protects(summed, tuple(signed)):
        raise Lost

    unmask = Unmask(
        context=context,
        signers=tuple(signed),
        signatures=tuple(reply.signature for reply in signed.values()),
        receipts=tuple(reply.receipt for member, reply in masked.items() if member not in signed),
    )
    revealed = link.exchange(
        dict.fromkeys(signed, unmask),
        Unmasking,
        lambda member, reply: (
            len(reply.shares) == len(graph.steps) - 1 and masks.commitment(reply.seed) == offers[member].key.commitment
        ),
    )
    link.require(len(revealed), "stayed to the end of the release")
    return unmasked(graph, context, dimension, offers, masked, revealed), len(summed)


def unmasked(
    graph: Graph,
    context: bytes,
    dimension: int,
    offers: Mapping[int, Offer],
    masked: Mapping[int, Masked],
    revealed: Mapping[int, Unmasking],
) -> Words:
    total = np.zeros(dimension, np.uint64)
    for member, offer in offers.items():
        if member in masked:
            seed = (
                revealed[member].seed
                if member in revealed
                else _rebuilt(graph, member, revealed, masks.commitment, offer.key.commitment)
            )
            total += np.frombuffer(masked[member].vector, "<u8") - masks.self_mask(seed, context, dimension)
        else:
            # Its neighbours masked with it before it vanished: add the masks that it would have added.
            seed = _rebuilt(graph, member, revealed, masks.public_mask_key, offer.key.public)
            peers = {peer: offers[peer].key.public for peer in graph.neighbours(member) if peer in masked}
            total += masks.pair_masks(seed, member, peers, context, dimension)
    return total


def _rebuilt(
    graph: Graph,
    member: int,
    revealed: Mapping[int, Unmasking],
    image: Callable[[bytes], bytes],
    expected: bytes,
) -> bytes:
    """A vanished node's seed, checked against what it signed. One wrong share is left out, if there is a spare."""
    shares = [
        (place + 1, share)
        for place, peer in enumerate(graph.neighbours(member))
        if peer in revealed and (share := revealed[peer].shares[graph.place(peer, member)])
    ][: graph.threshold + 1]
    for spare in reversed(range(graph.threshold + 1)):
        chosen = shares[:spare] + shares[spare + 1 :]
        if len(chosen) == graph.threshold and image(seed := Shamir.combine(chosen, False)) == expected:
            return seed
    raise Lost(member)
