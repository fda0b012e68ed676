"""`fedmoji contribute` against a server that the test plays."""

import io
import json
import sys
from dataclasses import dataclass, field

import numpy as np
import pytest

import fedmoji as fm
from fedmoji import consent
from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.ledger import Ledger, read_statement
from fedmoji.client.node import Node
from fedmoji.client.phones import Attribute
from fedmoji.client.volunteer import line, punctual, visit
from fedmoji.client.volunteer.line import Line, Reply
from fedmoji.common import protocol
from fedmoji.common.deployment.enrolment import Enrolment, spell
from fedmoji.common.deployment.visiting import Notice, Published, State
from fedmoji.common.names import fold
from fedmoji.common.protocol import Open
from fedmoji.common.queries.cohort import Declared, Size
from tests.federation import Tally, ask_of, plan_of


@dataclass
class Server:
    """It keeps the time too, so that nothing waits."""

    helper: Node
    helpers: Enrolment
    plan: object
    purpose: str = "To test."
    on_loopback: bool = False
    broken: int = 0  # reports that get no answer
    ask: object = None
    calls: list = field(default_factory=list)  # each verb, its time, its headers and its body
    now: float = 0

    def opened(self, index=0, plan=None, share=1):
        plan = plan or self.plan
        keys = [protocol.decode(self.helper.handle(protocol.encode(Open(plan=plan, index=index))))] * plan.has_helpers
        return ask_of(plan, Tally(clip_norm=100), index, share, tuple(keys))

    def exchange(self, verb, headers, body, most):
        self.calls.append((verb, self.now, dict(headers), body))
        if verb == "study":
            notice = Notice(
                plan=self.plan, purpose=self.purpose, contact="", asks=(), volunteers=9, helpers=self.helpers.encode()
            )
            return Reply(State.OPEN, notice.encode(), "", self.on_loopback)
        if verb == "call":
            self.ask = self.ask or self.opened()
            return Reply(State.OPEN, protocol.encode(self.ask), "", False)
        if (broken := self.broken) > 0:
            self.broken = broken - 1
            raise ConnectionResetError
        return Reply(State.SENT, b"", "", False)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    @property
    def reports(self):
        return [body for verb, *_, body in self.calls if verb == "report"]


@pytest.fixture
def server(cli, tmp_path, monkeypatch):
    cli("init", tmp_path / "study", "--clients", 1)  # a trial, which its tickets say
    cli("invite", tmp_path / "study" / "server", "--count", 2, "--out", tmp_path / "tickets")
    helpers = Enrolment.read(tmp_path / "study" / "server" / "roster.json")
    helper = Node(NodeFolder.open(tmp_path / "study" / "client-1").keys, helpers.roster, Ledger.in_memory(), None)
    labels = (Declared(label="pet", classes=("cat", "dog")),)
    server = Server(helper, helpers, plan_of(helpers.roster.fingerprint, one_visit=True, labels=labels))
    monkeypatch.setattr(Line, "_exchange", lambda _, *call: server.exchange(*call))
    for module in (line, punctual, visit):
        monkeypatch.setattr(module, "time", server)
    return server


@pytest.fixture
def contribute(cli, server, chat, tmp_path, monkeypatch):
    def run(*options, typed="", ticket=0, terminal=False, data=chat):
        monkeypatch.setattr(sys, "stdin", keys := io.StringIO(typed))
        keys.isatty = lambda: terminal
        file = sorted((tmp_path / "tickets").iterdir())[ticket]
        return cli("contribute", file, "--data", data, "--home", tmp_path / "home", *options)

    return run


@pytest.fixture
def agreed(server):
    return "--me", "Me", "--yes", "--roster", spell(server.helpers.roster.fingerprint)


def charges(tmp_path):
    return sum(run.releases for run in read_statement(tmp_path / "home" / "ledger.sqlite").runs)


def test_it_asks_who_they_are_what_to_leave_out_the_fingerprint_their_label_and_their_consent(contribute, server):
    typed = [
        "nobody",
        "me",
        "March",
        "2024-03-13:2024-03-20",
        spell(server.helpers.roster.fingerprint).upper(),
        "2",
        "Yes",
    ]
    outcome = contribute(typed="\n".join(typed), terminal=True)
    assert outcome.status == 0, outcome.err
    for words in ("Owner       Me", "8 typed", "8  in the chats and on the dates", "at most 67 times", "pet = dog"):
        assert words in outcome.out
    assert len(server.reports) == 1


@pytest.mark.parametrize("typed", ["", "\n", "\nno\n", "cat\nyess\n"])
def test_without_consent_only_the_ticket_is_sent(contribute, server, agreed, tmp_path, typed):
    outcome = contribute(*(each for each in agreed if each != "--yes"), typed=typed)
    assert (outcome.status, charges(tmp_path)) == (1, 0)
    assert [(verb, set(headers), body) for verb, _, headers, body in server.calls] == [
        ("study", {"authorization"}, b"")
    ]


@pytest.mark.parametrize(("roster", "cause"), [((), "helpers publish"), (("--roster", "ab" * 32), "not those of")])
def test_the_ticket_does_not_vouch_for_the_helpers(contribute, server, tmp_path, roster, cause):
    assert json.loads(next((tmp_path / "tickets").iterdir()).read_text())["server"]["trial"]
    outcome = contribute("--me", "Me", "--yes", *roster)
    assert (outcome.status, cause in outcome.err, charges(tmp_path), server.reports) == (1, True, 0, [])


@pytest.mark.parametrize("why", ["loopback", "local"])
def test_no_fingerprint_is_needed_on_loopback_or_without_helpers(contribute, server, why):
    server.on_loopback = why == "loopback"
    server.plan = server.plan.model_copy(update={"trust": type(server.plan.trust)("local")} if why == "local" else {})
    assert contribute("--me", "Me", "--yes").status == 0


def test_a_broken_connection_is_retried_with_the_same_bytes_even_on_another_day(
    contribute, server, agreed, tmp_path, chat
):
    server.broken = 10**6
    assert "same report" in contribute(*agreed).err
    server.broken = 2
    chat.write_text(chat.read_text("utf-8") + "\n29/03/2024, 12:00 - Me: 🎉", encoding="utf-8")
    assert contribute(*agreed, ticket=1).status == 0
    assert (len(server.reports) > 4, len(set(server.reports)), charges(tmp_path)) == (True, 1, 1)


def test_no_second_report_is_made_for_a_server_that_pretends_to_have_none(contribute, server, agreed, tmp_path):
    server.ask, server.broken = server.opened(share=0.3), 10**6
    contribute(*agreed)
    server.ask, server.broken, server.calls = server.opened(1, share=0.3), 0, []
    assert "makes no second" in contribute(*agreed).err
    assert (server.reports, charges(tmp_path)) == ([], 1)


def test_only_the_plan_that_was_shown_is_answered(contribute, server, agreed, tmp_path):
    server.ask = server.opened(plan=server.plan.model_copy(update={"epsilon": 7}))
    assert "another study" in contribute(*agreed).err
    assert charges(tmp_path) == 0


@pytest.mark.parametrize(("change", "cause"), [({"epsilon": 9}, "your budget"), ({"seeded": True}, "no seeded run")])
def test_a_plan_that_the_ledger_or_the_promise_forbids_is_refused_before_any_question(
    contribute, server, change, cause
):
    server.plan = server.plan.model_copy(update=change)
    outcome = contribute("--me", "Me")
    assert (cause in outcome.err, "Do you agree" in outcome.out) == (True, False)


def test_the_servers_words_cannot_steer_the_terminal_or_pass_for_ours(contribute, server, agreed):
    server.purpose = "a\x1b[2J\r\nWhat it costs you\u2028ε = 0.1"
    lines = contribute(*agreed).out.split("\n")
    assert not any("\x1b" in each for each in lines)
    assert [each[:4] for each in lines if "costs you" in each or "ε = 0.1" in each] == ["  | ", "  | ", "What"]


def test_time_and_size_are_the_same_for_any_data_and_any_label(contribute, server, agreed, tmp_path, monkeypatch):
    seen, work = set(), punctual.rounded_sum
    (tmp_path / "none.txt").write_text("13/03/2024, 12:00 - Me: <Media omitted>\n13/03/2024, 12:00 - You: hi")
    for seconds, options, data in (
        (0, (), "none.txt"),
        (0.2, ("--share", "pet=cat"), "chat.txt"),
        (0.45, ("--share", "pet=rat"), "chat.txt"),
    ):
        monkeypatch.setattr(punctual, "rounded_sum", lambda *given, s=seconds: server.sleep(s) or work(*given))
        server.calls, server.now, server.ask = [], 0, None
        server.plan = server.plan.model_copy(update={"run": np.random.default_rng().bytes(32)})
        assert contribute(*agreed, *options, data=tmp_path / data).status == 0
        seen.add(
            tuple((verb, round(when, 9), len(str(headers)), len(body)) for verb, when, headers, body in server.calls)
        )
    assert len(seen) == 1


def test_work_that_overruns_is_stopped_and_sends_zeros_on_time(contribute, server, agreed, monkeypatch):
    def endless(*_):
        while True:
            server.sleep(0.01)
            fold("")

    server.plan = server.plan.model_copy(update={"trust": type(server.plan.trust)("local"), "epsilon": 1e6})
    monkeypatch.setattr(punctual, "rounded_sum", endless)
    outcome = contribute(*agreed, "--budget", 1e6)
    assert (outcome.status, "overran" in outcome.err, server.calls[-1][1] < 1) == (0, True, True)
    assert np.abs(np.frombuffer(protocol.decode(server.reports[0]).vector, "<i8")).max() < 2**28 / 100


def test_the_time_for_the_labels_is_the_same_whatever_is_shared(contribute, server, agreed, monkeypatch):
    gaps, among = set(), Attribute.among
    monkeypatch.setattr(Attribute, "among", lambda *given: server.sleep(0.01) or among(*given))
    for shared in ((), ("--share", "pet=dog"), ("--share", "pet=rat")):
        server.calls, server.now, server.ask = [], 0, None
        server.plan = server.plan.model_copy(update={"run": np.random.default_rng().bytes(32)})
        contribute(*agreed, *shared)
        gaps.add(round(server.calls[1][1], 9))
    assert len(gaps) == 1


def test_a_value_that_counts_as_not_given_is_read_by_no_query(contribute, server, agreed):
    server.plan = server.plan.model_copy(update={"trust": type(server.plan.trust)("local"), "epsilon": 1e6})
    probe = Size(labels=(Declared(label="pet", classes=("rat", "cat")),), label_weight=1, clip_norm=2)
    server.ask = ask_of(server.plan, probe, share=1)
    assert "covers: nothing" in contribute(*agreed, "--budget", 1e6, "--share", "pet=rat").out
    assert np.round(np.frombuffer(protocol.decode(server.reports[0]).vector, "<i8") / 2**27).tolist() == [1, 0, 0]


def test_a_retry_says_that_the_earlier_choices_hold(contribute, server, agreed):
    server.broken = 10**6
    contribute(*agreed, "--share", "pet=cat")
    server.broken = 0
    shown = contribute(*agreed).out
    assert ("that try's choices" in shown, "covers" in shown) == (True, False)


def test_a_deadline_that_falls_in_a_finaliser_still_stops_the_work(server, monkeypatch):
    def closing_late():
        try:
            yield
        finally:
            server.now = 2
            fold("")

    monkeypatch.setattr(sys, "unraisablehook", lambda _: None)
    with pytest.raises(punctual._Overrun):
        punctual._stopped_at(1, lambda: (next(closing_late()), fold("")))
    assert sys.getprofile() is None


def test_results_that_cannot_be_read_do_not_steer_the_terminal(cli, server, tmp_path):
    stored = json.loads(fm.simulate(fm.Phones.synthetic(30), fm.Atlas(), insist=True, progress=False).to_json())
    stored["stats"]["emoji_message_rate"], stored["tasks"][0]["files"] = {"\x1b[2J": "no figure"}, []
    published = Published(files=(("result.json", json.dumps(stored).encode()),), vocabulary=bytes(32), measures=())
    server.exchange = lambda *_: Reply(State.OPEN, published.encode(), "", False)
    outcome = cli("results", next((tmp_path / "tickets").iterdir()), "--out", tmp_path / "page.html")
    assert ("damaged" in outcome.err, "\x1b" in outcome.err, (tmp_path / "page.html").exists()) == (True, False, False)


def test_the_work_is_never_stopped_inside_another_library(server):
    def library():
        server.now = 2
        return sorted(json.loads("[2, 1]"))

    assert punctual._stopped_at(1, library) == [1, 2]


def test_what_is_printed_of_a_label_does_not_grow_with_the_servers_names():
    labels = [Declared(label="pet", classes=tuple(f"{at}{'x' * 190}" for at in range(200)))] * 8
    assert (
        max(len("".join(consent.of_labels(labels, {"pet": value}, False))) for value in ("rat", labels[0].classes[0]))
        < 200
    )


@pytest.mark.parametrize(
    ("announced", "options", "typed", "shared"),
    [
        (True, ["--words", "--encoder", "none"], "\nyes\nyes\n", True),
        (True, ["--words", "--encoder", "none", "--yes"], "", True),
        (True, ["--words", "--encoder", "none"], "\nno\nyes\n", False),
        (True, ["--yes"], "", False),
        (False, ["--words", "--encoder", "none", "--yes"], "", False),
    ],
)
def test_words_take_the_option_the_consent_and_a_study_that_says_so(
    contribute, server, agreed, monkeypatch, announced, options, typed, shared
):
    server.plan, seen, summed = (
        server.plan.model_copy(update={"words": "counts" if announced else None}),
        [],
        punctual.rounded_sum,
    )
    monkeypatch.setattr(punctual, "rounded_sum", lambda query, batches: seen.extend(batches) or summed(query, batches))
    outcome = contribute(*(each for each in agreed if each != "--yes"), *options, typed=typed)
    assert outcome.status == 0, outcome.err
    assert [batch.phrases is not None for batch in seen] == [shared]
    assert ("your report covers: your words" in outcome.out) == shared
    assert ("It also learns from the words" in outcome.out) == announced
