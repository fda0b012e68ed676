import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fedmoji.common import protocol
from fedmoji.common.errors import UserError
from fedmoji.common.privacy import accounting
from fedmoji.common.protocol import Collect, Confirm, Hello, Masked, Offer, Open, Unmask, Unmasking
from fedmoji.server.link import TooFewNodes
from tests.federation import Federation, Tally

STAGES = (Open, Collect, Confirm, Unmask)
EXACT = Tally(clip_norm=1024)  # nothing is clipped, and whole numbers lie on the grid


def vanishing(stages):
    return lambda member, message, reply: None if type(message) is stages.get(member) else reply()


def total_without(nodes, stages):
    return sum(member + 1 for member in range(nodes) if stages.get(member) not in (Open, Collect))


@settings(max_examples=25)
@given(st.integers(1, 16), st.data())
def test_masks_cancel_exactly_whoever_drops_out_and_when(nodes, data):
    stages = data.draw(st.dictionaries(st.integers(0, nodes - 1), st.sampled_from(STAGES), max_size=nodes // 5))
    sums = Federation.of(nodes, rehearsal=True).sums(vanishing(stages), trust="none")
    assert sums.ask("tally", EXACT, 0.1).values.tolist() == [total_without(nodes, stages)] * 3


def test_the_sparse_graph_survives_a_fifth_dropping_out():
    federation, stages = Federation.of(70, rehearsal=True), {5 * n: STAGES[n % 4] for n in range(14)}
    assert len(federation.roster.graph.neighbours(0)) < 40
    sums = federation.sums(vanishing(stages), trust="none")
    assert sums.ask("tally", EXACT, 0.1).values.tolist() == [total_without(70, stages)] * 3


@pytest.mark.parametrize("stage", STAGES[:3])
def test_below_the_quorum_no_secret_is_asked_for(stage):
    asked = set()

    def between(member, message, reply):
        asked.add(type(message))
        return None if member < 2 and type(message) is stage else reply()

    with pytest.raises(TooFewNodes, match=r"only 3 of 5 nodes .* nothing was unmasked"):
        Federation.of(5).sums(between).ask("tally", Tally(), 0.1)
    assert Unmask not in asked


@pytest.mark.parametrize(
    ("trust", "nodes", "gone", "variance"),
    [
        ("distributed", 5, 1, 1),
        ("distributed", 5, 0, 5 / 4),
        ("distributed", 1, 0, 1),
        ("distributed", 10, 2, 1),
        ("local", 5, 0, 5),
        ("central", 5, 1, 1),
    ],
)
def test_the_noise_in_the_sum_is_the_noise_accounted_for(trust, nodes, gone, variance):
    stages, query, rho = dict.fromkeys(range(gone), Collect), Tally(size=60_000, clip_norm=4096), 0.02
    sums = Federation.of(nodes, rehearsal=trust == "central").sums(vanishing(stages), trust=trust)
    first, second = (sums.ask("tally", query, rho) for _ in range(2))
    noise = first.values - total_without(nodes, stages)

    accounted = query.clip_norm * accounting.noise_multiplier(rho) * np.sqrt(variance)
    assert accounted < first.sigma < 1.001 * accounted
    assert noise.std() == pytest.approx(accounted, rel=0.015)  # 5σ
    assert stats.kstest(noise / first.sigma, "norm").pvalue > 1e-6
    assert abs(np.corrcoef(first.values, second.values)[0, 1]) < 0.021, "each release has fresh noise"


def test_one_nodes_message_looks_uniform_even_without_noise():
    received = []

    def between(member, message, reply):
        received.append(protocol.decode(body := reply()))
        return body

    Federation.of(2, rehearsal=True).sums(between, trust="none").ask("tally", Tally(size=20_000), 0.1)
    vectors = [np.frombuffer(reply.vector, np.uint8).reshape(-1, 8) for reply in received if isinstance(reply, Masked)]
    assert len(vectors) == 2
    for column in np.hstack(vectors).T:
        assert stats.chisquare(np.bincount(column, minlength=256)).pvalue > 1e-7


def altering(kind, change, stages=None):
    """Member 0 alters its replies of one kind."""

    def between(member, message, reply):
        body = vanishing(stages or {})(member, message, reply)
        if body and member == 0 and isinstance(honest := protocol.decode(body), kind):
            altered = change(honest)
            return altered if isinstance(altered, bytes) else protocol.encode(honest.model_copy(update=altered))
        return body

    return between


@pytest.mark.parametrize(
    ("kind", "change", "summed"),
    [
        (Offer, lambda offer: b"\xc1 not a message", False),
        (Offer, lambda offer: bytes(protocol.MAX_BYTES + 1), False),
        (Offer, lambda offer: {"shares": offer.shares[1:]}, False),
        (Offer, lambda offer: {"key": offer.key.model_copy(update={"public": bytes(32)})}, False),
        (Offer, lambda offer: {"key": offer.key.model_copy(update={"signature": bytes(64)})}, False),
        (Offer, lambda offer: {"shares": (bytes(60),) * len(offer.shares)}, True),
        (Masked, lambda masked: {"vector": masked.vector[8:]}, False),
        (Masked, lambda masked: {"receipt": bytes(64)}, False),
        (Unmasking, lambda unmasking: {"seed": bytes(16)}, True),
        (Unmasking, lambda unmasking: {"shares": ()}, True),
    ],
)
def test_one_node_that_garbles_its_replies_does_not_end_the_run(kind, change, summed):
    sums = Federation.of(5, rehearsal=True).sums(altering(kind, change), trust="none")
    assert sums.ask("tally", EXACT, 0.1).values[0] == (15 if summed else 14)


def test_a_wrong_share_is_left_out():
    wrong = altering(Unmasking, lambda unmasking: {"shares": (bytes(16),) * 9}, {9: Collect})
    assert Federation.of(10, rehearsal=True).sums(wrong, trust="none").ask("tally", EXACT, 0.1).values[0] == 45


def test_a_node_that_deals_useless_shares_and_vanishes_is_left_out():
    spoiling = altering(Offer, lambda offer: {"shares": (bytes(60),) * 4}, {0: Collect})
    sums = Federation.of(5, rehearsal=True).sums(spoiling, trust="none")
    assert sums.ask("tally", EXACT, 0.1) is None
    assert sums.ask("tally", EXACT, 0.1).values[0] == 14


def test_a_sum_that_cannot_be_unmasked_is_lost_and_never_a_finding():
    sums = Federation.of(5).sums(altering(Masked, lambda masked: {"vector": bytes(len(masked.vector))}))
    assert [sums.ask("tally", Tally(size=20), 0.01) for _ in range(2)] == [None, None]
    assert sums.remaining == pytest.approx(sums.link.plan.rho - 0.02)
    with pytest.raises(UserError, match="3 releases in a row"):
        sums.ask("tally", Tally(size=20), 0.01)


def test_a_node_that_missed_the_greeting_joins_later():
    away = {0}
    sums = Federation.of(5, rehearsal=True).sums(
        lambda member, message, reply: None if member in away and isinstance(message, Hello) else reply(), trust="none"
    )
    assert sums.ask("tally", EXACT, 0.1).values[0] == 14
    away.clear()
    assert sums.ask("tally", EXACT, 0.1).values[0] == 15


def test_the_run_says_why_nodes_refused():
    with pytest.raises(TooFewNodes, match="5 of 5 nodes refused: a node takes no seeded run"):
        Federation.of(5).sums(seeded=True)
