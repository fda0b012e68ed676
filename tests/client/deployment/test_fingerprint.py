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


def test_the_servers_word_is_never_taken_even_where_the_first_release_pinned_it(nodes):
    offered = roster_of(nodes)
    assert nodes[0].helpers(offered, None) is None
    offered.write(nodes[0].path / "roster.json")
    assert nodes[0].helpers(offered, None) is None


def test_an_invitation_that_calls_itself_a_trial_proves_nothing(nodes, tmp_path):
    for host in ("localhost", "fl.example.org"):
        invitation = nodes[0].invitation.model_copy(update={"trial": True, "host": host})
        with NodeFolder.create(tmp_path / host, invitation) as node:
            assert node.helpers(roster_of(nodes), None) is None


def test_the_owners_fingerprint_is_remembered_by_a_helper_and_by_a_data_node(nodes):
    for node in (nodes[0], nodes[2]):
        node.helpers(roster_of(nodes[:2]), roster_of(nodes[:2]).roster.fingerprint)
        assert (
            NodeFolder.open(node.path).helpers(roster_of(nodes[1::-1]), None).roster.members
            == roster_of(nodes[:2]).roster.members
        )


@pytest.mark.parametrize("count", [1, 3], ids=["shrunk", "padded"])
def test_a_changed_roster_needs_the_owners_word(nodes, count):
    first, changed = roster_of(nodes[:2]), roster_of(nodes[:count])
    nodes[0].helpers(first, first.roster.fingerprint)
    for given, cause in [(None, "have changed"), (first.roster.fingerprint, "are not those")]:
        with pytest.raises(UserError, match=cause) as refusal:
            nodes[0].helpers(changed, given)
        assert spell(changed.roster.fingerprint) not in str(refusal.value), "an owner might copy it from there"
    assert nodes[0].vouched() == first
    nodes[0].helpers(changed, changed.roster.fingerprint)
    assert nodes[0].vouched() == changed


def test_a_damaged_record_is_not_replaced_by_the_servers_word(nodes):
    nodes[0].vouch(roster_of(nodes))
    (nodes[0].path / "helpers.json").write_text("")
    with pytest.raises(UserError, match=r"helpers\.json"):
        nodes[0].helpers(roster_of(nodes[:2]), None)


def test_a_fingerprint_is_read_however_it_is_pasted_but_only_whole():
    fingerprint = bytes(range(32))
    for typed in (spell(fingerprint), fingerprint.hex(":").upper(), f" {fingerprint.hex(' ', 2)}\n"):
        assert parse_fingerprint(typed) == fingerprint
    with pytest.raises(UserError, match="whole fingerprint"):
        parse_fingerprint(fingerprint.hex()[:16])
