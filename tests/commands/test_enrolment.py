"""`init`, `join`, `enrol`, `roster` and `admit`: everything that comes before a connection."""

import hashlib
import json
import os
import re
import stat

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.common.deployment.enrolment import Enrolment, NodeCard
from fedmoji.server.deployment.folder import ServerFolder
from fedmoji.server.deployment.members import Members


@pytest.fixture
def server(cli, tmp_path):
    assert cli("init", tmp_path / "study").status == 0
    return tmp_path / "study" / "server"


@pytest.fixture
def join(cli, server, tmp_path):
    def card_of(name, invitation=server / "invitation.json"):
        outcome = cli("join", invitation, "--out", tmp_path / name)
        assert outcome.status == 0, outcome.err
        return tmp_path / name / "card.json"

    return card_of


def fingerprint_in(text):
    return re.search(r"(?:[0-9a-f]{8}-){7}[0-9a-f]{8}", text)[0].replace("-", "")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_default_address_is_loopback_and_the_certificate_is_for_it(cli, tmp_path):
    shown = cli("init", tmp_path).out
    invitation = json.loads((tmp_path / "server" / "invitation.json").read_text())
    certificate = x509.load_pem_x509_certificate(invitation["certificate"].encode())
    (name,) = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert invitation["host"] == str(name.value) == "127.0.0.1"
    assert fingerprint_in(shown) == certificate.fingerprint(hashes.SHA256()).hex()
    assert (invitation["format"], invitation["trial"]) == (1, False)
    assert "PRIVATE" not in json.dumps(invitation)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [(" FL.Example.org. ", "fl.example.org"), ("[::1]", "::1"), ("bücher.example", "xn--bcher-kva.example")],
)
def test_a_host_has_one_spelling(cli, tmp_path, typed, stored):
    assert cli("init", tmp_path, "--host", typed).status == 0
    assert json.loads((tmp_path / "server" / "invitation.json").read_text())["host"] == stored


@pytest.mark.parametrize(
    "host", ["0.0.0.0", "::", "", "https://a.example", "a.example:9092", "a/b", "a@b", "10.0.0.256", "a" * 64]
)
def test_a_host_that_nodes_cannot_use_is_refused(cli, tmp_path, host):
    outcome = cli("init", tmp_path / "study", "--host", host)
    assert outcome.status == 1
    assert "--host" in outcome.err
    assert not (tmp_path / "study").exists()


def test_secrets_are_the_owners_alone_under_any_umask(cli, tmp_path):
    before = os.umask(0)
    try:
        assert cli("init", tmp_path, "--clients", 1).status == 0
    finally:
        os.umask(before)
    modes = {"server": 0o700, "server/tls.pem": 0o600, "client-1": 0o700, "client-1/key.json": 0o600}
    assert {name: stat.S_IMODE((tmp_path / name).stat().st_mode) for name in modes} == modes


def test_a_key_that_others_can_read_is_not_used(cli, server):
    (server / "tls.pem").chmod(0o644)
    assert "chmod 600" in cli("server", server).err


def test_a_trial_is_enrolled_vouched_for_and_marked(cli, tmp_path):
    assert "trial" in cli("init", tmp_path, "--clients", 3).out
    roster = (tmp_path / "server" / "roster.json").read_bytes()
    assert len(json.loads(roster)["cards"]) == 3
    assert all((tmp_path / f"client-{number}" / "helpers.json").read_bytes() == roster for number in (1, 2, 3))
    assert json.loads((tmp_path / "server" / "invitation.json").read_text())["trial"] is True


def test_a_trial_is_loopback_only(cli, tmp_path):
    assert "loopback only" in cli("init", tmp_path, "--clients", 2, "--host", "fl.example.org").err
    assert not any(tmp_path.iterdir())
    cli("init", tmp_path, "--clients", 2)
    assert "loopback only" in cli("server", tmp_path / "server", "--bind", "fl.example.org").err


def test_keys_are_never_overwritten_and_a_failed_init_leaves_nothing(cli, server, join, tmp_path):
    node = join("node").parent
    (tmp_path / "other" / "client-2").mkdir(parents=True)
    (tmp_path / "other" / "client-2" / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    assert "never overwritten" in cli("init", server.parent).err
    assert "never overwritten" in cli("join", server / "invitation.json", "--out", node).err
    assert "client-2" in cli("init", tmp_path / "other", "--clients", 3).err
    assert contents(tmp_path) == before
    assert [path.name for path in (tmp_path / "other").iterdir()] == ["client-2"]


def test_the_roster_is_the_same_in_any_order_and_holds_no_secret(cli, server, join):
    cards = [join(name) for name in "abc"]
    keys = sorted((card["signing"], card["sealing"]) for card in (json.loads(c.read_text()) for c in cards))
    expected = hashlib.sha256(bytes.fromhex("".join(signing + sealing for signing, sealing in keys)))
    cli("enrol", server, cards[2], cards[2])
    assert fingerprint_in(cli("enrol", server, *cards).out) == expected.hexdigest()
    assert fingerprint_in(cli("enrol", server).out) == expected.hexdigest()
    secret = json.loads((cards[0].parent / "key.json").read_text())["secret"].encode()
    assert not any(secret in content for content in [cards[0].read_bytes(), *contents(server).values()])


def test_a_node_is_taken_off_by_name(cli, server, join):
    first, second = join("a"), join("b")
    alone = cli("enrol", server, first).out
    cli("enrol", server, second)
    names = [json.loads(card.read_text())["signing"][:8] for card in (first, second)]
    assert cli("enrol", server, "--remove", names[1].upper()).out == alone
    assert "no such node" in cli("enrol", server, "--remove", names[1]).err
    assert "leave no helper" in cli("enrol", server, "--remove", names[0]).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_read(cli, server, join, tmp_path, encoding):
    def resaved(path):
        copy = tmp_path / f"copy of {path.name}"
        copy.write_text(path.read_text(), encoding=encoding, newline="\r\n")
        return copy

    card = join("node", resaved(server / "invitation.json"))
    assert cli("enrol", server, resaved(card)).out == cli("enrol", server, card).out != ""


def test_a_bad_card_is_named_and_changes_nothing(cli, server, join, tmp_path):
    enrolled, good, other = join("a"), join("b"), join("c")
    cli("enrol", server, enrolled)
    cli("init", tmp_path / "elsewhere")
    foreign = join("d", tmp_path / "elsewhere" / "server" / "invitation.json")

    def changed(name, **fields):
        (tmp_path / name).write_text(json.dumps(json.loads(other.read_text()) | fields))
        return tmp_path / name

    before = contents(server)
    for file, cause in [
        (foreign, "another server's invitation"),
        (other.parent / "key.json", "not a fedmoji card"),
        (other.parent, "cannot read"),
        (changed("newer.json", format=2), "another version"),
        (changed("weak.json", sealing="00" * 32), "damaged"),
        (changed("off-curve.json", link="02" + "ff" * 48), "damaged"),
        (changed("stolen.json", link=json.loads(enrolled.read_text())["link"]), "shares a key"),
    ]:
        outcome = cli("enrol", server, good, file)
        assert (outcome.status, str(file) in outcome.err, cause in outcome.err) == (1, True, True), outcome.err
    assert contents(server) == before


def test_the_roster_of_a_running_server_stays(cli, server, join):
    with ServerFolder.open(server).locked(""):
        assert "its server is running" in cli("enrol", server, join("a")).err


def test_a_server_needs_its_folder_and_a_roster(cli, server):
    assert "not a server's folder" in cli("server", server.parent).err
    assert "no helper is enrolled" in cli("server", server).err


def test_helpers_work_out_the_fingerprint_without_the_operator(cli, server, join):
    cards = [join(name) for name in "abc"]
    assert fingerprint_in(cli("roster", *cards[::-1]).out) == fingerprint_in(cli("enrol", server, *cards).out)


def test_data_nodes_come_and_go_beside_a_running_server_with_the_same_fingerprint(cli, server, join):
    roster, card = cli("enrol", server, join("helper")).out, join("data")
    folder, name = ServerFolder.open(server), json.loads(card.read_text())["signing"][:8]
    members, key = Members(folder.enrolment(), folder.data_nodes), NodeCard.read(card).link_key
    with folder.locked(""):
        assert members.node_of(key) is None
        assert cli("admit", server, card).out == f"Node {name}\nData nodes: 1.\n"
        assert members.node_of(key) == NodeCard.read(card).node
        cli("admit", server, "--remove", name)
        assert members.node_of(key) is None
    assert cli("enrol", server).out == roster


def test_the_nodes_of_an_old_roster_above_64_stay_and_helpers_are_named_among_them(cli, server, tmp_path):
    folder, cards = ServerFolder.open(server), []
    for number in range(65):
        with NodeFolder.create(tmp_path / str(number), folder.invitation) as node:
            cards.append(node.card)
    Enrolment(cards=cards).write(server / "roster.json")
    assert "--helper NODE" in cli("server", server).err
    assert "Data nodes: 65." in cli("admit", server).out
    assert cli("enrol", server, "--helper", cards[3].name, "--helper", cards[9].name).status == 0
    assert set(folder.enrolment().cards) == {cards[3], cards[9]}
    assert set(folder.admitted()) == set(cards) - {cards[3], cards[9]}
