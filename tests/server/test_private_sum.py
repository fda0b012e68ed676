"""An honest server, with nodes that come and go, garble their replies, or lie."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fedmoji.client.report import report_of
from fedmoji.common import protocol
from fedmoji.common.errors import UserError
from fedmoji.common.privacy import accounting, grid, size_test
from fedmoji.common.protocol import Ask, Close, Coin, Hello, Open, Probe, Probed, Report, Share, Toss
from fedmoji.server.link import TooFewNodes
from tests.federation import Federation, Tally

EXACT = Tally(clip_norm=64)  # nothing is clipped
QUIET = {"epsilon": 1e6}  # a release of `RHO` then has a noise of about 0.4 for `EXACT`
RHO = 15_000


def total(sums, query=EXACT):
    return pytest.approx(sums.ask("tally", query, RHO).values.mean(), abs=1.4)  # 6σ


def away(nodes, kinds):
    return lambda at, message, reply: None if at in nodes and isinstance(message, kinds) else reply()


@settings(max_examples=20)
@given(st.integers(1, 14), st.integers(1, 7), st.data())
def test_any_share_of_the_data_nodes_may_vanish(nodes, helpers, data):
    gone = data.draw(st.sets(st.integers(0, nodes - 1), max_size=nodes - 1))
    sums = Federation.of(nodes, helpers).sums(away(gone, Ask), **QUIET)
    assert sum(at + 1 for at in range(nodes) if at not in gone) == total(sums)
    assert sums.link.missed.total() == len(gone)


@pytest.mark.parametrize(
    ("trust", "helpers", "gone", "variance"),
    [
        ("distributed", 5, 0, 6 / 5),
        ("distributed", 5, 1, 5 / 4),
        ("distributed", 1, 0, 2),
        ("local", 5, 0, 6),
        ("central", 5, 0, 1),
    ],
)
def test_the_noise_in_the_sum_is_the_noise_accounted_for(trust, helpers, gone, variance):
    query, rho = Tally(size=60_000, clip_norm=4096), 0.02
    sums = Federation.of(6, helpers, rehearsal=trust == "central").sums(away(range(gone), Open), trust=trust)
    first, second = (sums.ask("tally", query, rho) for _ in range(2))
    noise = first.values - 21

    for_the_sum = rho * (1 - size_test.SHARE * (trust == "distributed"))
    accounted = query.clip_norm * accounting.noise_multiplier(for_the_sum) * np.sqrt(variance)
    assert accounted < first.sigma < 1.001 * accounted
    assert noise.std() == pytest.approx(accounted, rel=0.015)  # 5σ
    assert stats.kstest(noise / first.sigma, "norm").pvalue > 1e-6
    assert abs(np.corrcoef(first.values, second.values)[0, 1]) < 0.021, "each release has fresh noise"


def test_a_report_looks_uniform_however_little_noise_there_is():
    received = []

    def between(at, message, reply):
        received.append(protocol.decode(body := reply()))
        return body

    Federation.of(2, 1).sums(between, **QUIET).ask("tally", Tally(size=20_000), RHO)
    vectors = [np.frombuffer(reply.vector, np.uint8).reshape(-1, 8) for reply in received if isinstance(reply, Report)]
    assert len(vectors) == 2
    for column in np.hstack(vectors).T:
        assert stats.chisquare(np.bincount(column, minlength=256)).pvalue > 1e-7


def altering(culprit, kind, change):
    def between(at, message, reply):
        body = reply()
        if at == culprit and isinstance(honest := protocol.decode(body), kind):
            altered = change(honest, message)
            return altered if isinstance(altered, bytes) else protocol.encode(honest.model_copy(update=altered))
        return body

    return between


def claiming(*values):
    """A well-formed report of these values, in clip norms, and zeros after them."""

    def change(report, ask):
        vector = np.zeros(ask.request.dimension, np.uint64)
        vector[: len(values)] = [round(value * grid.STEPS) % 2**64 for value in values]
        return protocol.encode(report_of(ask.request, vector))

    return change


BAD_REPORTS = {
    "no message": lambda report, ask: b"\xc1 not a message",
    "too long": lambda report, ask: bytes(protocol.MAX_BYTES + 1),
    "too short": lambda report, ask: {"vector": report.vector[8:]},
    "random bytes": lambda report, ask: {"vector": os.urandom(len(report.vector))},
    "random seeds": lambda report, ask: {"seeds": os.urandom(len(report.seeds))},
    "one seed spoiled": lambda report, ask: {"seeds": report.seeds[:-1] + bytes([report.seeds[-1] ^ 1])},
    "a billion": claiming(1e9),
    "half the ring, twice": claiming(2**63 / grid.STEPS, 2**63 / grid.STEPS),
}


@pytest.mark.parametrize("change", BAD_REPORTS.values(), ids=BAD_REPORTS)
def test_a_bad_report_is_left_out_and_the_rest_is_right(change):
    sums = Federation.of(7).sums(altering(6, Report, change), **QUIET)
    assert [total(sums), total(sums)] == [21, 21]
    assert sums.rejected.total() + sums.link.missed.total() == 2
    assert not sums.losses


@pytest.mark.parametrize("trust", ["distributed", "local"])
@pytest.mark.parametrize("name", ["random bytes", "a billion"])
def test_at_the_default_epsilon_too_and_in_the_cheapest_release(trust, name):
    sums = Federation.of(7).sums(altering(6, Report, BAD_REPORTS[name]), trust=trust)
    counted = sums.ask("tally", Tally(size=1), 0.01 * sums.plan.rho)
    assert counted.values[0] == pytest.approx(6, abs=6 * counted.sigma)
    assert sums.rejected.total() == 1


def test_a_lie_too_small_to_pin_on_a_node_neither_burns_the_run_nor_goes_unsaid():
    sums = Federation.of(7).sums(altering(6, Report, claiming(400)))
    for name in "ab":
        lied = sums.ask(name, Tally(size=2000), 0.4 * sums.plan.rho)
    assert (sums.distorted, sums.losses.total()) == (["a", "b"], 0)
    assert lied.sigma > 3 * sums.sigma(0.4 * sums.plan.rho)


def test_a_node_that_stays_online_and_silent_is_waited_for_twice():
    sums = Federation.of(6).sums(**QUIET)
    grid, asked = sums.link.post.grid, []
    silent, pull = grid.get_node_ids()[-1], grid.pull_messages

    def without_it(ids):
        for reply in pull([each for each in ids if each in grid._sent]):
            if reply.metadata.src_node_id == silent and b"Report" in reply.content["fedmoji"]["body"]:
                asked.append(reply)
            else:
                yield reply

    grid.pull_messages = without_it
    assert [total(sums) for _ in range(4)] == [15] * 4
    assert len(asked) == 2


def test_the_copy_of_anothers_report_counts_once():
    reports = []

    def between(at, message, reply):
        if isinstance(message, Ask):
            reports.append(reply())
            return reports[-2] if at == 6 else reports[-1]
        return reply()

    assert total(Federation.of(7).sums(between, **QUIET)) == 21


def test_the_test_of_size_takes_under_two_percent_of_a_release():
    federation = Federation.of(1)
    request = federation.opened(plan := federation.plan(), Tally(size=500)).request
    moved = size_test.spectral_bound(500) * grid.sensitivity(500)
    test, rest = accounting.cost(request.test_sigma / moved), accounting.cost(request.noise_multiplier)
    assert test + rest == pytest.approx(request.rho) == pytest.approx(0.1 * plan.rho)
    assert test <= 0.02 * request.rho


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (Coin, lambda coin, _: {"coin": bytes(32)}),
        (Probed, lambda probed, _: {"projections": b""}),
        (Probed, lambda probed, _: {"projections": os.urandom(len(probed.projections))}),
        (Probed, lambda probed, _: {"opened": bytes(len(probed.opened))}),
        (Share, lambda share, _: b"\xc1"),
        (Share, lambda share, _: {"vector": os.urandom(len(share.vector))}),
    ],
)
def test_a_faulty_helper_costs_one_release_and_is_left_out(kind, change):
    sums = Federation.of(6).sums(altering(0, kind, change), **QUIET)
    assert sums.ask("tally", EXACT, RHO) is None
    assert total(sums) == 21
    assert sums.link.left_out == {0}


@pytest.mark.parametrize("stage", [Toss, Probe, Close])
def test_the_server_waits_for_a_helper_that_is_away(stage):
    absences = [stage]

    def between(at, message, reply):
        return absences.pop() and None if at == 0 and type(message) in absences else reply()

    assert total(Federation.of(6).sums(between, patience=600, **QUIET)) == 21
    assert not absences


def test_a_helper_that_stays_away_loses_one_release_and_the_run_goes_on():
    gone = set()

    def between(at, message, reply):
        if isinstance(message, Close):
            gone.add(0)
        return None if at in gone else reply()

    sums = Federation.of(6).sums(between, **QUIET)
    assert sums.ask("tally", EXACT, RHO) is None
    assert total(sums) == 20
    assert sums.remaining == pytest.approx(sums.plan.rho - 2 * RHO)


def test_with_too_few_helpers_no_node_is_asked_or_charged():
    federation = Federation.of(6)
    with pytest.raises(TooFewNodes, match="only 3 of 5 helpers are there, and 4 are needed"):
        federation.sums(away({0, 1}, Open)).ask("tally", Tally(), 0.1)
    assert not any(node.ledger.runs for node in federation.nodes)


def test_a_run_that_loses_its_releases_stops_before_it_burns_the_budget():
    federation = Federation.of(2, 1)
    sums = federation.sums(altering(0, Share, lambda share, _: {"vector": os.urandom(len(share.vector))}))
    assert sums.ask("tally", Tally(), 0.001) is None
    with pytest.raises(UserError, match="2 releases in a row"):
        sums.ask("tally", Tally(), 0.001)
    assert federation.nodes[1].ledger.statement().rho == pytest.approx(0.002)


def test_a_node_joins_in_the_middle_of_a_run():
    late = {5}
    sums = Federation.of(6).sums(away(late, Hello), **QUIET)
    assert total(sums) == 15
    late.clear()
    assert total(sums) == 21


def test_the_run_says_why_nodes_stayed_out():
    with pytest.raises(TooFewNodes, match="5 of 5 nodes stayed out: a node takes no seeded run"):
        Federation.of(5).sums(seeded=True)
