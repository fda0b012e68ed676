"""A stand-in server tries each way to more than its due, against real nodes."""

import numpy as np
import pytest
from Crypto.Protocol.SecretSharing import Shamir

from fedmoji.client.keys import NodeKeys
from fedmoji.client.masking import Masking, Seat
from fedmoji.common import protocol
from fedmoji.common.privacy import masks
from fedmoji.common.protocol import (
    Collect,
    Confirm,
    Confirmed,
    Hello,
    Masked,
    Offer,
    Open,
    Reason,
    Refused,
    Unmask,
    Unmasking,
)
from fedmoji.common.roster import Roster
from tests.federation import Federation, Tally, plan_of, request_of

EVERYONE = (0, 1, 2, 3, 4)


class StandIn:
    """Takes the honest steps, with whatever lists it is told to claim."""

    def __init__(self, size=5):
        self.federation = Federation.of(size)
        self.graph, self.plan = self.federation.roster.graph, self.federation.plan()
        self.request = request_of(self.plan, Tally(size=64))
        self.offers, self.masked, self.signed = {}, {}, {}

    def open(self, members=EVERYONE, request=None):
        for member in members:
            self.offers[member] = self.federation.say(member, Open(request=request or self.request))
        return self.offers[members[-1]]

    def collect(self, members=EVERYONE, offered=EVERYONE):
        for member in members:
            peers = [peer for peer in self.graph.neighbours(member) if peer in offered]
            offers = [(self.offers[p].key, self.offers[p].shares[self.graph.place(p, member)]) for p in peers]
            message = Collect(context=self.request.context, offered=offered, offers=offers)
            self.masked[member] = self.federation.say(member, message)
        return self.masked[members[-1]]

    def confirm(self, members=EVERYONE, summed=EVERYONE):
        for member in members:
            self.signed[member] = self.federation.say(member, Confirm(context=self.request.context, summed=summed))
        return self.signed[members[-1]]

    def unmask(self, member, signers=EVERYONE, silent=()):
        signatures = [self.signed[signer].signature for signer in signers]
        receipts = [self.masked[peer].receipt for peer in silent]
        message = Unmask(context=self.request.context, signers=signers, signatures=signatures, receipts=receipts)
        return self.federation.say(member, message)


@pytest.fixture
def server():
    return StandIn()


def refused(reason):
    return Refused(reason=reason)


def test_the_honest_steps_are_answered(server):
    replies = server.open(), server.collect(), server.confirm(), server.unmask(0)
    assert [type(reply) for reply in replies] == [Offer, Masked, Confirmed, Unmasking]


@pytest.mark.parametrize("change", [{"trust": "central"}, {"trust": "none"}, {"seeded": True}])
def test_a_plan_that_does_not_protect_from_the_server_is_refused(server, change):
    plan = server.federation.plan(**change)
    assert server.federation.say(0, Hello(plan=plan, challenge=bytes(32))) == refused(Reason.NOT_PRIVATE)
    assert server.open([0], request_of(plan)) == refused(Reason.NOT_PRIVATE)
    assert not server.federation.nodes[0].ledger.balance.runs


def test_asking_for_less_noise_than_was_paid_for(server):
    assert server.open([0], request_of(server.plan, share=1.001)) == refused(Reason.OVERSPENT)
    assert isinstance(server.open([0], request_of(server.plan, index=1, share=0.6)), Offer)
    assert server.open([0], request_of(server.plan, index=2, share=0.6)) == refused(Reason.OVERSPENT)


@pytest.mark.parametrize(
    "change",
    [
        {"noise_multiplier": 0.0},
        {"noise_multiplier": -9.0},
        {"noise_multiplier": float("nan")},
        {"copies": 0},
        {"kind": "os.system"},
        {"query": Tally.model_construct(size=2**40).encode()},
        {"query": Tally.model_construct(clip_norm=float("inf")).encode()},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_request_outside_the_rules_is_refused_at_no_cost(server, change):
    message = Open.model_construct(request=server.request.model_copy(update=change))
    assert server.federation.say(0, message) == refused(Reason.MALFORMED)
    assert not server.federation.nodes[0].ledger.balance.runs


def test_shrinking_or_padding_the_roster(server):
    cards = server.federation.roster.cards
    for roster in (Roster(cards[:2]), Roster([*cards, NodeKeys.generate().card])):
        assert server.open([0], request_of(plan_of(roster.fingerprint))) == refused(Reason.ROSTER)
    server.open()
    assert server.collect([0], offered=(0, 1, 2)) == refused(Reason.TOO_FEW)
    assert server.collect([1], offered=(1, 2, 5, 6)) == refused(Reason.ROSTER)


def test_swapping_a_key(server):
    server.open()
    own = Masking(server.request.context).offer(Seat(server.federation.keys[1], server.federation.roster))
    forged = server.offers[1].key.model_copy(update={"public": own.key.public})
    server.offers[1] = server.offers[1].model_copy(update={"key": forged})
    assert server.collect([0]) == refused(Reason.SIGNATURE)
    server.offers[1] = server.offers[3]
    assert server.collect([2]) == refused(Reason.SIGNATURE)


def test_replaying_a_round_for_fresh_noise_on_the_same_sum(server):
    server.open()
    assert isinstance(server.collect([0]), Masked)
    assert server.collect([0]) == refused(Reason.OUT_OF_TURN)
    assert server.open([0]) == refused(Reason.REPLAY)


def test_replaying_an_earlier_rounds_key(server):
    server.open()
    server.request = request_of(server.plan, index=1)
    server.open([0, 2, 3, 4])
    assert server.collect([0]) == refused(Reason.SIGNATURE)


@pytest.mark.parametrize("differs", ["plan", "query", "noise"])
def test_sending_nodes_different_requests(server, differs):
    other = {
        "plan": request_of(server.federation.plan(), Tally(size=64)),
        "query": request_of(server.plan, Tally(size=64, clip_norm=1e-6)),
        "noise": request_of(server.plan, Tally(size=64), share=0.9),
    }
    server.open([0])
    server.open([1, 2, 3, 4], other[differs])
    assert server.collect([0]) == refused(Reason.SIGNATURE)


def test_claiming_too_few_survivors_or_some_that_never_offered(server):
    server.open()
    server.collect([0, 1, 2], offered=(0, 1, 2, 3))
    assert server.confirm([0], summed=(0, 1, 2)) == refused(Reason.TOO_FEW)
    assert server.confirm([1], summed=(0, 1, 2, 4)) == refused(Reason.ROSTER)


def test_claiming_survivors_who_did_not_sign(server):
    server.open(), server.collect(), server.confirm([0, 1, 2])
    assert server.unmask(0, signers=(0, 1, 2), silent=(3, 4)) == refused(Reason.TOO_FEW)
    server.signed[3] = server.signed[2]
    assert server.unmask(1, signers=(0, 1, 2, 3), silent=(4,)) == refused(Reason.SIGNATURE)


def test_different_survivor_lists_to_get_both_secrets_of_one_node(server):
    server.open(), server.collect()
    server.confirm([0, 1], summed=(0, 1, 2, 3))
    server.confirm([2, 3, 4])
    assert server.unmask(0, signers=(0, 1, 2, 3)) == refused(Reason.SIGNATURE)
    assert server.unmask(2) == refused(Reason.SIGNATURE)


def test_asking_again_for_the_other_secret(server):
    server.open(), server.collect(), server.confirm()
    assert isinstance(server.unmask(0), Unmasking)
    assert server.unmask(0, signers=(0, 1, 2, 3), silent=(4,)) == refused(Reason.OUT_OF_TURN)
    assert server.confirm([0, 1], summed=(0, 1, 2, 3)) == refused(Reason.OUT_OF_TURN)


def test_masking_one_node_with_fewer_peers_than_the_rest_believe(server):
    server.open()
    server.collect([0, 1, 2, 3])
    server.collect([4], offered=(0, 1, 2, 4))
    server.confirm([0, 1, 2, 3])
    assert server.unmask(0, signers=(0, 1, 2, 3), silent=(4,)) == refused(Reason.SIGNATURE)


def test_calling_a_live_node_dropped_yields_only_a_useless_vector(server):
    rest, context = (0, 1, 2, 3), server.request.context
    server.open(), server.collect(), server.confirm(rest, summed=rest)
    assert server.confirm([4], summed=rest) == refused(Reason.ROSTER)
    revealed = {member: server.unmask(member, signers=rest) for member in rest}

    shares = [(server.graph.place(4, m) + 1, revealed[m].shares[server.graph.place(m, 4)]) for m in rest]
    key_seed = Shamir.combine(shares)
    assert masks.public_mask_key(key_seed) == server.offers[4].key.public
    peers = {member: server.offers[member].key.public for member in rest}
    stripped = np.frombuffer(server.masked[4].vector, "<u8") - masks.pair_masks(key_seed, 4, peers, context, 64)
    assert np.median(np.abs(stripped.view(np.int64))) > 2**60, "the self mask is still on"


def test_a_colluding_node_that_shows_anothers_key_gets_no_vector_counted_twice():
    context, seeds = bytes(32), [bytes([member]) * 16 for member in range(3)]
    victim = masks.public_mask_key(seeds[2])
    with_victim, with_copy = (masks.pair_masks(seeds[0], 0, {peer: victim}, context, 64) for peer in (2, 1))
    assert not (with_victim + masks.pair_masks(seeds[2], 2, {0: masks.public_mask_key(seeds[0])}, context, 64)).any()
    assert (with_copy != with_victim).all()


def test_a_fault_leaves_the_node_as_a_code(server, monkeypatch):
    def broken(*arguments):
        raise RuntimeError("the owner's secret")

    monkeypatch.setattr(Masking, "offer", broken)
    reply = server.federation.nodes[0].handle(protocol.encode(Open(request=server.request)))
    assert reply == protocol.encode(refused(Reason.INTERNAL))
