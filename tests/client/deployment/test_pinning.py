import pytest

from fedmoji.client.deployment.folder import NodeFolder, parse_fingerprint
from fedmoji.common.deployment.enrolment import Enrolment, spell
from fedmoji.common.errors import UserError
from fedmoji.server.deployment.folder import ServerFolder


@pytest.fixture
def nodes(tmp_path):
    def node(name):
        with NodeFolder.create(tmp_path / name, server.invitation) as folder:
            return folder

    with ServerFolder.create(tmp_path / "server", "localhost", 9092, trial=False) as server:
        return [node(name) for name in "abc"]


def roster_of(nodes):
    return Enrolment(cards=tuple(node.card for node in nodes))


def test_the_first_roster_is_pinned_and_survives_a_restart(nodes):
    nodes[0].pin(roster_of(nodes))
    restarted = NodeFolder.open(nodes[0].path)
    restarted.pin(roster_of(nodes[::-1]))
    assert restarted.pinned() == roster_of(nodes)


def test_a_roster_without_the_node_is_refused_even_if_vouched_for(nodes):
    others = roster_of(nodes[1:])
    with pytest.raises(UserError, match="does not hold this node"):
        nodes[0].pin(others, others.roster.fingerprint)
    assert nodes[0].pinned() is None


@pytest.mark.parametrize("count", [1, 3], ids=["shrunk", "padded"])
def test_a_changed_roster_needs_the_owners_word(nodes, count):
    first, changed = roster_of(nodes[:2]), roster_of(nodes[:count])
    nodes[0].pin(first)
    with pytest.raises(UserError, match="has changed") as refusal:
        nodes[0].pin(changed)
    assert spell(changed.roster.fingerprint) in str(refusal.value)
    with pytest.raises(UserError, match="not the one given"):
        nodes[0].pin(changed, first.roster.fingerprint)
    assert nodes[0].pinned() == first
    nodes[0].pin(changed, changed.roster.fingerprint)
    assert nodes[0].pinned() == changed


def test_a_damaged_pin_is_not_replaced_by_the_servers_word(nodes):
    nodes[0].pin(roster_of(nodes))
    (nodes[0].path / "roster.json").write_text("")
    with pytest.raises(UserError, match=r"roster\.json"):
        nodes[0].pin(roster_of(nodes[:2]))


def test_a_fingerprint_is_read_however_it_is_pasted_but_only_whole():
    fingerprint = bytes(range(32))
    for typed in (spell(fingerprint), fingerprint.hex(":").upper(), f" {fingerprint.hex(' ', 2)}\n"):
        assert parse_fingerprint(typed) == fingerprint
    with pytest.raises(UserError, match="whole fingerprint"):
        parse_fingerprint(fingerprint.hex()[:16])
