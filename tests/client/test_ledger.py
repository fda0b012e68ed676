import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client import ledger as ledgers
from fedmoji.client.ledger import FILE_NAME, Ledger, read_balance
from fedmoji.client.node import Node
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Trust
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Collect, Confirm, Hello, Offer, Open, Reason, Refusal, Refused, Unmask
from tests.federation import Federation, Tally, plan_of, request_of
from tests.killing import die, killed


@pytest.fixture
def path(tmp_path):
    Ledger.create(tmp_path / FILE_NAME)
    return tmp_path / FILE_NAME


def reason(action, *arguments):
    with pytest.raises(Refusal) as refusal:
        action(*arguments)
    return refusal.value.reason


def test_the_default_budget_is_three_default_runs_and_never_renews(path, cli):
    plans = [plan_of() for _ in range(4)]
    for plan in plans[:3]:
        with closing(Ledger.open(path)) as ledger:
            assert ledger.charge(plan) == ledger.charge(plan)
    with closing(Ledger.open(path)) as ledger:
        assert reason(ledger.check, plans[3]) == reason(ledger.charge, plans[3]) == Reason.BUDGET
        ledger.check(plans[0])
        shown = json.loads(cli("budget", path.parent, "--json").out)
        ledger.charge(plan_of(epsilon=0.999 * shown["left"]))
    assert (shown["limit"], len(shown["runs"])) == (8, 3)
    assert shown["spent"] == pytest.approx(7.51, abs=0.05)
    assert "never renews" in cli("budget", path.parent).out


def test_a_new_limit_is_kept_and_forgets_nothing(path):
    with closing(Ledger.open(path, 4)) as ledger:
        ledger.charge(plan_of())
    with closing(Ledger.open(path)) as ledger:
        assert reason(ledger.charge, plan_of(epsilon=0.01)) == Reason.BUDGET


def test_an_owner_can_insist_on_local_trust_and_it_is_remembered(path):
    Ledger.open(path, trust=Trust.LOCAL).close()
    with closing(Ledger.open(path, 9)) as ledger:
        assert reason(ledger.check, plan_of()) == reason(ledger.charge, plan_of()) == Reason.NOT_LOCAL
        assert ledger.charge(plan_of(trust="local"))


def test_a_loose_delta_does_not_make_a_plan_cheaper(path):
    with closing(Ledger.open(path, 4)) as ledger:
        assert reason(ledger.charge, plan_of(epsilon=4, delta=1e-3)) == Reason.BUDGET


@given(st.lists(st.tuples(st.integers(0, 12), st.sampled_from(Audience), st.floats(0.01, 0.7)), max_size=12))
def test_no_order_of_requests_gets_a_phone_past_the_plan_or_a_release_twice(requests):
    ledger, plan, answered = Ledger.in_memory(), plan_of(), []
    ledger.charge(plan)
    for index, audience, share in requests:
        try:
            ledger.mark(plan, index, audience, share * plan.rho)
        except Refusal:
            continue
        answered.append((index, audience, share))
    assert answered[:1] == requests[:1]
    assert len({index for index, _, _ in answered}) == len(answered)
    for other_role in (Audience.TRAINERS, Audience.EVALUATORS):
        assert sum(share for _, audience, share in answered if audience is not other_role) <= 1 + 2e-9


def test_two_processes_cannot_both_spend(path):
    def second():
        with pytest.raises(UserError, match="another process"):
            Ledger.open(path)
        die()

    with closing(Ledger.open(path)):
        killed(second)


def edit(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(statement)

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        edit("UPDATE runs SET rho = 0"),
        edit("UPDATE budget SET epsilon = 80"),
        edit("DELETE FROM runs"),
        edit("DROP TABLE releases"),
    ],
)
def test_a_damaged_ledger_stops_the_node_and_is_not_reset(path, damage):
    with closing(Ledger.open(path)) as ledger:
        ledger.charge(plan := plan_of())
        ledger.mark(plan, 0, Audience.EVERYONE, 0.1)
    damage(path)
    before = path.exists() and path.read_bytes()
    with pytest.raises(UserError, match="missing or damaged"):
        Ledger.open(path)
    assert before == (path.exists() and path.read_bytes())


def test_a_newer_ledger_is_left_alone(path):
    edit("PRAGMA user_version = 2")(path)
    with pytest.raises(UserError, match="newer fedmoji"):
        Ledger.open(path)


def test_a_greeting_charges_nothing():
    federation = Federation.of(1)
    federation.say(0, Hello(plan=federation.plan(), challenge=bytes(32)))
    assert not federation.nodes[0].ledger.balance.runs


def with_ledger(federation, path):
    federation.nodes[0] = Node(federation.keys[0], federation.roster, Ledger.open(path), [])
    return federation.nodes[0]


@pytest.mark.parametrize("stage", [Open, Collect, Confirm, Unmask])
def test_after_kill_9_the_charge_the_mark_and_the_roles_stand(path, tmp_path, stage):
    federation = Federation.of(1)
    plan = federation.plan()

    def first_life():
        node = with_ledger(federation, path)

        def between(member, message, reply):
            body = reply()
            if isinstance(message, Open):
                (tmp_path / "roles").write_bytes(node.release.role_secret)
            return die() if isinstance(message, stage) else body

        federation.sums(between, **plan.model_dump()).ask("tally", Tally(), 0.1)

    killed(first_life)
    node = with_ledger(federation, path)
    assert federation.say(0, Open(request=request_of(plan, index=0))) == Refused(reason=Reason.REPLAY)
    assert isinstance(federation.say(0, Open(request=request_of(plan, index=1))), Offer)
    assert node.release.role_secret == (tmp_path / "roles").read_bytes()
    assert [(run.rho, run.releases) for run in read_balance(path).runs] == [(plan.rho, 2)]


@pytest.mark.parametrize(("table", "left"), [("runs", []), ("releases", [0])])
def test_kill_9_in_the_middle_of_a_write_leaves_a_sound_ledger(path, table, left):
    federation, insert = Federation.of(1), ledgers._insert

    def first_life():
        with_ledger(federation, path)
        ledgers._insert = lambda database, into, *row: (insert(database, into, *row), into == table and die())
        federation.say(0, Open(request=request_of(federation.plan())))

    killed(first_life)
    assert [run.releases for run in Ledger.open(path).balance.runs] == left
