"""A stand-in server tries each way to more than its due, against real nodes."""

import sys

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from fedmoji.client import reporter
from fedmoji.client.duties import Duties
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.common import protocol
from fedmoji.common.privacy import grid, masks, size_test
from fedmoji.common.privacy.masks import SEALED_BYTES
from fedmoji.common.protocol import Ask, Close, Hello, Open, Probe, Reason, Refused, Report, Share, Toss
from fedmoji.common.roster import Roster
from tests.federation import Federation, Tally, ask_of, hosting, person, plan_of
from tests.killing import die, killed
from tests.people import phones_of

HELPERS, VICTIM, OTHER = range(5), 5, 6
QUERY = Tally(size=20_000)  # enough values to measure the noise within 2.5%, at 5σ


def words(vector):
    return np.frombuffer(vector, "<u8")


def refused(reason):
    return Refused(reason=reason)


def is_masked(vector):
    return np.median(np.abs(vector.view(np.int64).astype(float))) > 2**60


class StandIn:
    """It has opened a release, and has the reports of two data nodes."""

    def __init__(self, federation=None):
        self.federation = federation or Federation.of(7)
        self.say, self.plan = self.federation.say, self.federation.plan()
        self.ask = self.federation.opened(self.plan, QUERY)
        self.request = self.ask.request
        self.victim, self.other = (self.say(at, self.ask) for at in (VICTIM, OTHER))

    def seeds(self, helper, *reports):
        return b"".join(report.seeds[helper * SEALED_BYTES :][:SEALED_BYTES] for report in reports)

    def close(self, helper, *reports, **changes):
        return self.say(
            helper, Close(request=self.request.model_copy(update=changes), seeds=self.seeds(helper, *reports))
        )

    def probe(self, helper, *reports):
        coins = [self.say(each, Toss(request=self.request)).coin for each in HELPERS]
        return self.say(helper, Probe(request=self.request, coins=coins, seeds=self.seeds(helper, *reports)))

    def opens(self, *reports, shares):
        return sum((words(each.vector) for each in (*reports, *shares)), np.uint64(0))

    def noise_of(self, total):
        """In units of the σ that the nodes paid for. The data's own values are all the same, and tiny beside it."""
        return total.view(np.int64).std() / self.request.sigma

    def charged(self, at=VICTIM):
        return self.federation.nodes[at].ledger.statement().rho


@pytest.fixture
def server():
    return StandIn()


def test_a_batch_of_one_has_all_the_noise_without_the_servers_own(server):
    shares = [server.close(helper, server.victim) for helper in HELPERS]
    assert server.noise_of(server.opens(server.victim, shares=shares)) == pytest.approx(1, abs=0.025)
    assert is_masked(server.opens(server.victim, shares=shares[1:]))


def test_a_doubled_report_counts_once(server):
    shares = [server.close(helper, *[server.victim] * 50) for helper in HELPERS]
    assert is_masked(server.opens(*[server.victim] * 50, shares=shares))
    assert server.noise_of(server.opens(server.victim, shares=shares)) == pytest.approx(1, abs=0.025)


def test_the_same_seed_sealed_twice_counts_once(server):
    seed, request = masks.new_seed(), server.request
    sealed = b"".join(masks.seal(seed, request.keys[0].public, request.context) for _ in range(2))
    share = server.say(0, Close(request=request, seeds=sealed))
    assert not is_masked(words(share.vector) + masks.mask(seed, QUERY.size))


def test_different_lists_for_different_helpers_open_nothing(server):
    shares = [server.close(helper, server.victim, *[server.other] * (helper > 0)) for helper in HELPERS]
    for reports in ([server.victim], [server.other], [server.victim, server.other]):
        assert is_masked(server.opens(*reports, shares=shares))


def test_a_smaller_sigma_for_the_helpers_opens_nothing(server):
    shares = [server.close(helper, server.victim, noise_multiplier=1e-3) for helper in HELPERS]
    assert is_masked(server.opens(server.victim, shares=shares))
    assert server.close(0, server.victim) == refused(Reason.REPLAY)


def test_a_longer_list_of_helpers_for_a_smaller_share_opens_nothing(server):
    padded = (*server.request.keys, *(server.request.keys[0].model_copy(update={"member": m}) for m in range(5, 64)))
    shares = [server.close(helper, server.victim, keys=padded) for helper in HELPERS]
    assert is_masked(server.opens(server.victim, shares=shares))


def test_a_report_replayed_in_a_later_release_stays_masked(server):
    server.request = server.federation.opened(server.plan, QUERY, index=1).request
    assert is_masked(server.opens(server.victim, shares=[server.close(helper, server.victim) for helper in HELPERS]))
    assert server.say(0, Open(plan=server.plan, index=0)) == refused(Reason.REPLAY)


def test_a_helper_asked_twice_gives_the_same_bytes_or_none(server):
    probed = server.probe(0, server.victim)
    assert server.probe(0, server.victim) == probed
    assert server.probe(0, server.victim, server.other) == refused(Reason.REPLAY)
    share = server.close(0, server.victim, server.other)
    assert isinstance(share, Share)
    assert server.close(0, server.victim, server.other) == share
    assert server.close(0, server.other) == server.close(0, server.other, server.victim) == refused(Reason.REPLAY)
    assert server.say(0, Open(plan=server.plan, index=0)) == server.request.keys[0]


def test_a_report_is_projected_once_and_under_all_the_noise_paid_for(server):
    reports = [reporter.report_of(server.request, np.zeros(QUERY.size, np.uint64)) for _ in range(150)]
    coins = [server.say(helper, Toss(request=server.request)).coin for helper in HELPERS]
    probed = [server.probe(helper, *reports, reports[0]) for helper in HELPERS]
    assert all(each.opened == bytes([1] * 150 + [0]) for each in probed)
    own = size_test.Projection(coins, QUERY.size)(np.array([words(report.vector) for report in reports]))
    noise = sum((words(each.projections)[: own.size] for each in probed), own.ravel())
    assert noise.view(np.int64).std() == pytest.approx(server.request.test_sigma, rel=0.055)


def test_the_server_cannot_choose_the_projection(server):
    probe = Probe(request=server.request, coins=[bytes(32)] * 5, seeds=server.seeds(0, server.victim))
    assert server.say(0, probe) == refused(Reason.MALFORMED)


@pytest.mark.parametrize("written", [False, True], ids=["in the middle of the write", "before the reply left"])
def test_a_helper_killed_and_restarted_never_answers_in_two_ways(tmp_path, written):
    Ledger.create(path := tmp_path / "ledger.sqlite")
    federation = Federation.of(7)
    federation.restart(0, Ledger.open(path))
    server = StandIn(federation)
    federation.nodes[0].ledger.close()

    def first_life():
        federation.restart(0, ledger := Ledger.open(path))
        put = ledger.store.put
        ledger.store.put = lambda *row: (put(*row), written or die())
        (tmp_path / "share").write_bytes(server.close(0, server.victim).vector)
        die()

    killed(first_life)
    federation.restart(0, Ledger.open(path))
    if written:
        assert server.close(0, server.victim, server.other) == refused(Reason.REPLAY)
        assert server.close(0, server.victim).vector == (tmp_path / "share").read_bytes()
    shares = [server.close(helper, server.victim) for helper in HELPERS]
    assert server.noise_of(server.opens(server.victim, shares=shares)) == pytest.approx(1, abs=0.025)


def test_stealing_every_key_and_ledger_afterwards_unmasks_nothing(tmp_path):
    federation = Federation.of(7)
    Ledger.create(path := tmp_path / "ledger.sqlite")
    federation.restart(0, ledger := Ledger.open(path))
    server = StandIn(federation)
    sealed, context = server.seeds(0, server.victim), server.request.context
    secret = Duties(ledger.store).latest(server.plan)[1].secret
    assert masks.unseal(sealed, X25519PrivateKey.from_private_bytes(secret), context)
    assert secret in path.read_bytes()

    server.close(0, server.victim)
    assert not any(secret in file.read_bytes() for file in tmp_path.iterdir())
    assert server.request.keys[0].public not in {card.sealing for card in federation.roster.cards}
    assert federation.opened(server.plan, index=1).request.keys[0].public != server.request.keys[0].public


def test_a_node_asked_again_repeats_its_report_whatever_its_data_is_now(server):
    server.federation.restart(VICTIM, server.federation.nodes[VICTIM].ledger, phones_of([person(0)]))
    assert server.say(VICTIM, server.ask) == server.victim
    for changed in (ask_of(server.plan, QUERY, keys=server.request.keys[1:]), server.federation.opened(server.plan)):
        assert server.say(VICTIM, changed) == refused(Reason.REPLAY)
    assert server.charged() == pytest.approx(0.1 * server.plan.rho)


@pytest.mark.parametrize("change", [{"trust": "central"}, {"trust": "none"}, {"seeded": True}])
def test_a_plan_that_does_not_protect_from_the_server_is_refused(change):
    federation = Federation.of(1)
    plan = federation.plan(**{"trust": "local"} | change)
    for message in (Hello(plan=plan, challenge=bytes(32)), ask_of(plan)):
        assert federation.say(0, message) == refused(Reason.NOT_PRIVATE)
    assert not federation.nodes[0].ledger.runs


def test_asking_for_less_noise_than_was_paid_for(server):
    def answer(index, share):
        return server.say(VICTIM, server.federation.opened(server.plan, index=index, share=share))

    assert answer(1, 0.901) == refused(Reason.OVERSPENT)
    assert isinstance(answer(2, 0.6), Report)
    assert answer(3, 0.6) == refused(Reason.OVERSPENT)


@pytest.mark.parametrize(
    "change",
    [
        {"noise_multiplier": 0.0},
        {"noise_multiplier": -9.0},
        {"noise_multiplier": float("nan")},
        {"copies": 0},
        {"keys": ()},
        {"dimension": 2},
        {"kind": "os.system"},
        {"query": bytes(32)},
    ],
    ids=str,
)
def test_a_request_outside_the_rules_is_refused_at_no_cost(server, change):
    message = Ask.model_construct(request=server.request.model_copy(update=change), query=server.ask.query)
    assert server.say(0, message) == refused(Reason.MALFORMED)
    assert not server.charged(0)


@pytest.mark.parametrize("fields", [{"size": 2**40}, {"clip_norm": float("inf")}], ids=str)
def test_a_query_outside_the_rules_is_refused_at_no_cost(server, fields):
    query = Tally.model_construct(**fields)
    request = server.request.model_copy(update={"query": query.digest(), "dimension": 3})
    assert server.say(0, Ask(request=request, query=query.encode())) == refused(Reason.MALFORMED)
    assert not server.charged(0)


def test_too_few_helpers_one_helper_twice_a_swapped_key_and_an_old_key(server):
    old, keys = server.request.keys, server.federation.opened(server.plan, index=1).request.keys
    own = X25519PrivateKey.generate().public_key().public_bytes_raw()
    for changed, reason in [
        (keys[:3], Reason.TOO_FEW),
        ((keys[0],) * 5, Reason.MALFORMED),
        ((*keys[:4], keys[0].model_copy(update={"member": 4})), Reason.SIGNATURE),
        ((*keys, keys[0].model_copy(update={"member": 5})), Reason.SIGNATURE),
        ((*keys[:4], keys[4].model_copy(update={"public": own})), Reason.SIGNATURE),
        ((*keys[:4], old[4]), Reason.SIGNATURE),
    ]:
        request = server.request.model_copy(update={"index": 1, "keys": changed})
        assert server.say(VICTIM, Ask.model_construct(request=request, query=server.ask.query)) == refused(reason)
    assert server.charged() == pytest.approx(0.1 * server.plan.rho)


def test_invented_helpers_get_nothing_from_a_node_with_a_fingerprint_or_without():
    invented = Federation.of(6)
    ask, phones = invented.opened(invented.plan()), hosting(phones_of([person(1)]))
    for roster, reason in [(Roster([NodeKeys.generate().card]), Reason.ROSTER), (None, Reason.NO_FINGERPRINT)]:
        invented.nodes[VICTIM] = Node(NodeKeys.generate(), roster, Ledger.in_memory(), phones)
        assert invented.say(VICTIM, ask) == refused(reason)

    local = ask_of(plan_of(trust="local"), QUERY)
    noise = words(invented.say(VICTIM, local).vector).view(np.int64).std()
    assert noise == pytest.approx(local.request.noise_multiplier * grid.STEPS, rel=0.025)


def test_a_fault_leaves_the_node_as_a_code(server, monkeypatch):
    def broken(*arguments):
        raise RuntimeError("the owner's secret")

    monkeypatch.setattr(reporter, "report_of", broken)
    assert server.federation.nodes[0].handle(protocol.encode(server.ask)) == protocol.encode(refused(Reason.INTERNAL))


def test_a_plan_whose_packages_cannot_load_is_refused_before_any_charge(monkeypatch):
    monkeypatch.setitem(sys.modules, "fedmoji.client.training.stack", None)
    federation = Federation.of(1)
    assert federation.say(0, federation.opened(federation.plan(packages=["opacus"]))) == refused(Reason.PACKAGE)
    assert not federation.nodes[0].ledger.runs
