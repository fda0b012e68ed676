"""A node's side of secure aggregation for one release. Each step checks the server before it gives anything."""

import os
from dataclasses import dataclass, field

from Crypto.Protocol.SecretSharing import Shamir

from fedmoji.client.keys import NodeKeys
from fedmoji.common import protocol
from fedmoji.common.arrays import Words
from fedmoji.common.privacy import masks
from fedmoji.common.privacy.masks import SEED_BYTES
from fedmoji.common.protocol import (
    Collect,
    Confirm,
    Confirmed,
    Masked,
    MaskKey,
    Offer,
    Reason,
    Refusal,
    Unmask,
    Unmasking,
)
from fedmoji.common.roster import Roster


@dataclass(frozen=True)
class Seat:
    """A node's place in the federation."""

    keys: NodeKeys
    roster: Roster

    @property
    def member(self) -> int:
        return self.roster.members[self.keys.card]

    @property
    def neighbours(self) -> list[int]:
        return self.roster.graph.neighbours(self.member)


@dataclass
class Masking:
    """The secrets of one release. They live in memory only, and `Node` takes each step at most once, in order."""

    context: bytes
    self_seed: bytes = field(default_factory=lambda: os.urandom(SEED_BYTES), repr=False)
    key_seed: bytes = field(default_factory=lambda: os.urandom(SEED_BYTES), repr=False)
    offered: tuple[int, ...] = ()
    summed: tuple[int, ...] = ()
    peers: dict[int, bytes] = field(default_factory=dict)
    held: dict[int, bytes] = field(default_factory=dict, repr=False)  # a peer's self share, then its key share

    def offer(self, seat: Seat) -> Offer:
        graph = seat.roster.graph
        public, commitment = masks.public_mask_key(self.key_seed), masks.commitment(self.self_seed)
        signature = seat.keys.sign(protocol.key_statement(self.context, public, commitment))
        self_shares, key_shares = (
            Shamir.split(graph.threshold, len(graph.steps) - 1, seed, False) for seed in (self.self_seed, self.key_seed)
        )
        sealed = tuple(
            seat.keys.seal(seat.roster.cards[peer], self.context, self_share + key_share)
            for peer, (_, self_share), (_, key_share) in zip(seat.neighbours, self_shares, key_shares, strict=True)
        )
        return Offer(key=MaskKey(public=public, commitment=commitment, signature=signature), shares=sealed)

    def meet(self, seat: Seat, message: Collect) -> None:
        """Takes the keys of every neighbour that the server says has offered."""
        graph, offered = seat.roster.graph, set(message.offered)
        peers = [peer for peer in seat.neighbours if peer in offered]
        if seat.member not in offered or max(offered) >= graph.nodes or len(peers) != len(message.offers):
            raise Refusal(Reason.ROSTER)
        if len(offered) < graph.quorum or len(peers) + 1 < graph.threshold:
            raise Refusal(Reason.TOO_FEW)
        for peer, (key, sealed) in zip(peers, message.offers, strict=True):
            statement = protocol.key_statement(self.context, key.public, key.commitment)
            if not seat.roster.signed(peer, statement, key.signature):
                raise Refusal(Reason.SIGNATURE)
            self.peers[peer] = key.public
            # A share that does not open is only a share fewer: one broken peer must not stop the others.
            if shares := seat.keys.unseal(seat.roster.cards[peer], self.context, sealed):
                self.held[peer] = shares
        self.offered = message.offered

    def mask(self, seat: Seat, vector: Words) -> Masked:
        masked = (
            vector
            + masks.self_mask(self.self_seed, self.context, len(vector))
            + masks.pair_masks(self.key_seed, seat.member, self.peers, self.context, len(vector))
        )
        receipt = seat.keys.sign(protocol.receipt_statement(self.context, self.offered))
        return Masked(vector=masked.astype("<u8").tobytes(), receipt=receipt)

    def confirm(self, seat: Seat, message: Confirm) -> Confirmed:
        """A node signs one list a release, and two quorums overlap, so at most one list is ever unmasked."""
        if seat.member not in message.summed or not set(message.summed) <= set(self.offered):
            raise Refusal(Reason.ROSTER)
        if len(message.summed) < seat.roster.graph.quorum:
            raise Refusal(Reason.TOO_FEW)
        self.summed = message.summed
        statement = protocol.survivor_statement(self.context, self.offered, self.summed)
        return Confirmed(signature=seat.keys.sign(statement))

    def unmask(self, seat: Seat, message: Unmask) -> Unmasking:
        summed, signers = set(self.summed), set(message.signers)
        silent = sorted(summed - signers)
        if seat.member not in signers or not signers <= summed:
            raise Refusal(Reason.ROSTER)
        if len(message.signatures) != len(signers) or len(message.receipts) != len(silent):
            raise Refusal(Reason.MALFORMED)
        if not seat.roster.graph.protects(self.summed, message.signers):
            raise Refusal(Reason.TOO_FEW)

        survivors = protocol.survivor_statement(self.context, self.offered, self.summed)
        # A node that is summed without having signed may have been told of fewer peers, and so be masked by
        # too few. Its receipt shows that it was not.
        receipt = protocol.receipt_statement(self.context, self.offered)
        claims = [(peer, survivors, proof) for peer, proof in zip(message.signers, message.signatures, strict=True)]
        claims += [(peer, receipt, proof) for peer, proof in zip(silent, message.receipts, strict=True)]
        if not all(seat.roster.signed(*claim) for claim in claims):
            raise Refusal(Reason.SIGNATURE)

        def share(peer: int) -> bytes | None:
            if peer not in self.held:
                return None
            return self.held[peer][:SEED_BYTES] if peer in summed else self.held[peer][SEED_BYTES:]

        return Unmasking(seed=self.self_seed, shares=tuple(map(share, seat.neighbours)))
