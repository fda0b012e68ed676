from fedmoji.client.deployment import hosting
from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.ledger import Ledger
from fedmoji.client.phones import phone_ids
from fedmoji.client.readers import ReadOptions, read
from fedmoji.common.deployment.enrolment import Enrolment
from fedmoji.server.deployment.folder import ServerFolder


def test_a_lone_persons_role_does_not_hang_on_their_name_and_a_tables_ids_stay(tmp_path, monkeypatch):
    with (
        ServerFolder.create(tmp_path / "server", "localhost", 9092, trial=False) as server,
        NodeFolder.create(tmp_path / "node", server.invitation) as node,
    ):
        roster, hosted = Enrolment(cards=(node.card,)).encode(), []
    monkeypatch.setattr(hosting, "attend", lambda invitation, key, app_for, say: app_for(roster))
    monkeypatch.setattr(
        hosting, "Node", lambda keys, roster, ledger, phones, code: hosted.append(phones[0].ids.tolist())
    )
    for users in (["Ana"], ["Ana Silva"], ["a", "b"]):
        table = tmp_path / "messages.csv"
        table.write_text("user,time,text\n" + "".join(f"{user},2024-01-01T10:00,hi\n" for user in users))
        hosting.host(node, Ledger.in_memory(), [read(table, ReadOptions()).phones()], None, {}, print)
    assert hosted[0] == hosted[1]
    assert hosted[2] == phone_ids(["a", "b"]).tolist()
