import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.ledger import FILE_NAME, Ledger, read_statement
from fedmoji.client.store import FORMAT
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Trust
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Hello, Reason, Refusal, Refused, Report
from tests.federation import Federation, ask_of, plan_of
from tests.killing import die, killed

LOCAL = {"trust": "local"}  # its requests need no helpers' keys


@pytest.fixture
def path(tmp_path):
    Ledger.create(tmp_path / FILE_NAME)
    return tmp_path / FILE_NAME


def reason(action, *arguments):
    with pytest.raises(Refusal) as refusal:
        action(*arguments)
    return refusal.value.reason


def spend(ledger, plan, share=1, index=0, audience=Audience.EVERYONE):
    ledger.charge(ask_of(plan, index=index, share=share).request, audience)


def test_the_default_budget_is_three_default_runs_and_never_renews(path, cli):
    plans = [plan_of(**LOCAL) for _ in range(4)]
    for plan in plans[:3]:
        with closing(Ledger.open(path)) as ledger:
            spend(ledger, plan)
            spend(ledger, plan)
    with closing(Ledger.open(path)) as ledger:
        assert reason(ledger.check, plans[3]) == reason(spend, ledger, plans[3], 0.001) == Reason.BUDGET
        ledger.check(plans[0])
        shown = json.loads(cli("budget", path.parent, "--json").out)
        spend(ledger, plan_of(epsilon=0.999 * shown["left"], **LOCAL))
    assert (shown["limit"], len(shown["runs"])) == (8, 3)
    assert shown["spent"] == pytest.approx(7.51, abs=0.05)
    assert "never renews" in cli("budget", path.parent).out


def test_runs_that_end_early_cost_only_what_was_answered():
    ledger = Ledger.in_memory(8)
    for _ in range(20):
        spend(ledger, plan := plan_of(**LOCAL), 0.01)
    assert ledger.statement().rho == pytest.approx(0.2 * plan.rho)


def test_runs_joined_cheaply_side_by_side_still_stop_at_the_limit():
    ledger, plans = Ledger.in_memory(8), [plan_of(**LOCAL) for _ in range(4)]
    for plan in plans:
        spend(ledger, plan, 0.01)
    for plan in plans[:3]:
        spend(ledger, plan, 0.99, 1)
    assert reason(spend, ledger, plans[3], 0.99, 1) == Reason.BUDGET
    assert ledger.statement().spent < 8


def test_releases_that_cost_next_to_nothing_cannot_grow_a_ledger_without_end(monkeypatch):
    monkeypatch.setattr("fedmoji.client.ledger._FULL", 5)
    ledger = Ledger.in_memory()
    for _ in range(5):
        spend(ledger, plan_of(**LOCAL), 1e-9)
    assert reason(spend, ledger, plan_of(**LOCAL), 1e-9) == Reason.LEDGER


def test_a_new_limit_is_kept_and_forgets_nothing(path):
    with closing(Ledger.open(path, 4)) as ledger:
        spend(ledger, plan_of(**LOCAL))
    with closing(Ledger.open(path)) as ledger:
        assert reason(ledger.check, plan_of(epsilon=0.01)) == Reason.BUDGET


def test_an_owner_can_insist_on_local_trust_and_it_is_remembered(path):
    Ledger.open(path, trust=Trust.LOCAL).close()
    federation = Federation.of(1)
    federation.restart(0, Ledger.open(path, 9))
    assert federation.say(0, federation.opened(federation.plan())) == Refused(reason=Reason.NOT_LOCAL)
    assert isinstance(federation.say(0, federation.opened(federation.plan(**LOCAL))), Report)


def test_a_loose_delta_does_not_make_a_plan_cheaper():
    assert reason(Ledger.in_memory(4).check, plan_of(epsilon=4, delta=1e-3)) == Reason.BUDGET


@given(st.lists(st.tuples(st.floats(0.01, 0.7), st.integers(0, 12), st.sampled_from(Audience)), max_size=12))
def test_no_order_of_requests_gets_a_phone_past_the_plan_or_a_release_twice(requests):
    ledger, plan, answered = Ledger.in_memory(), plan_of(**LOCAL), {}
    for share, index, audience in requests:
        try:
            spend(ledger, plan, share, index, audience)
        except Refusal:
            continue
        assert answered.setdefault(index, (share, audience))[0] == pytest.approx(share)
    assert list(answered)[:1] == [index for _, index, _ in requests[:1]]
    costs = [
        sum(share for share, audience in answered.values() if audience is not other_role)
        for other_role in (Audience.TRAINERS, Audience.EVALUATORS)
    ]
    assert ledger.statement().rho / plan.rho == pytest.approx(max(costs))
    assert max(costs) <= 1 + 2e-9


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
        edit("UPDATE releases SET rho = 0"),
        edit("UPDATE budget SET epsilon = 80"),
        edit("DELETE FROM runs"),
        edit("DROP TABLE releases"),
    ],
)
def test_a_damaged_ledger_stops_the_node_and_is_not_reset(path, damage):
    with closing(Ledger.open(path)) as ledger:
        spend(ledger, plan_of(**LOCAL))
    damage(path)
    before = path.exists() and path.read_bytes()
    with pytest.raises(UserError, match="missing or damaged"):
        Ledger.open(path)
    assert before == (path.exists() and path.read_bytes())


def test_a_newer_ledger_is_left_alone(path):
    edit(f"PRAGMA user_version = {FORMAT + 1}")(path)
    with pytest.raises(UserError, match="newer fedmoji"):
        Ledger.open(path)


def test_a_greeting_charges_nothing():
    federation = Federation.of(1)
    federation.say(0, Hello(plan=federation.plan(), challenge=bytes(32)))
    assert not federation.nodes[0].ledger.runs


@pytest.mark.parametrize(
    ("table", "times", "charged"),
    [("runs", 1, 0), ("releases", 1, 0), ("members", 1, 1), ("outbox", 2, 1), (None, 0, 1)],
)
def test_after_kill_9_at_any_point_a_release_has_one_charge_and_one_report(path, tmp_path, table, times, charged):
    federation = Federation.of(1)
    ask = federation.opened(federation.plan(**LOCAL))

    def first_life():
        federation.restart(0, ledger := Ledger.open(path))
        put, written = ledger.store.put, []

        def put_and_die(into, *row):
            put(into, *row)
            written.append(into)
            return table and written.count(table) == times and die()

        ledger.store.put = put_and_die
        (tmp_path / "sent").write_bytes(federation.say(0, ask).vector)
        die()

    killed(first_life)
    assert sum(run.releases for run in read_statement(path).runs) == charged
    federation.restart(0, Ledger.open(path))
    report = federation.say(0, ask)
    assert federation.say(0, ask) == report
    assert table or report.vector == (tmp_path / "sent").read_bytes()
    assert [(run.rho, run.releases) for run in read_statement(path).runs] == [(ask.request.rho, 1)]
