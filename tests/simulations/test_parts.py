"""A table that is read in parts gives what the whole gives, and no part looks at another's people."""

import os
import pickle
from unittest.mock import patch

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import fedmoji as fm
from fedmoji.client.readers import log
from fedmoji.client.readers.tables import table as tables
from fedmoji.simulations import populations
from fedmoji.simulations.data_digest import digest_of
from fedmoji.simulations.names import find_names
from fedmoji.simulations.parts import Elsewhere, Unread
from tests.client.readers.test_bulk import in_blocks
from tests.processes import MARKER, write_messages

NODES, WORKERS = 3, ([0, 2], [1])
PET = fm.Label("pet", classes=["cat", "fish"])
USERS = ["ana", "Ana", "bo", "cy", "di", "ed"] * 4 + [""]
TIMES = ["2024-03-14 21:05:00"] * 12 + ["03/04/2024 10:00"] * 3 + ["14/04/2024 10:00"] * 3 + ["04/14/2024", "soon"]
TEXTS = ["hi lol", "hot pizza 😂", "🎉 party time 🎉❤️", "", "&#128514;"] * 3 + ["\uffff"]
ROWS = st.tuples(*map(st.sampled_from, (USERS, TIMES, TEXTS, ["", "cat", "Cat"] * 6 + ["dog"])))


def unread(data, users=None, words=None, **how):
    return Unread(data, users, ["pet"], words, how)


def summary(phones, hosted, notes):
    names = find_names(phones.labelled, None, "pet", float("inf"), 1e-6)
    held = [([part.ids.tolist() for part in own], [part.histories for part in own], digest_of(own)) for own in hosted]
    return len(phones), phones.source, phones.digest, notes, list(phones.check([PET])), names, held


def whole(table):
    notes = []
    try:
        with patch.object(populations, "tell", notes.append):
            phones = table.whole()
    except fm.UserError as error:
        return str(error)
    return summary(phones, phones.hosted(NODES), notes)


def in_parts(table):
    hosted, facts, refusals = {}, [], []
    for partitions in WORKERS:
        try:
            own, found = table.part(partitions, NODES)
        except fm.UserError as error:
            refusals.append(str(error))
        else:
            hosted |= own
            facts.append(found)
    if refusals:
        assert refusals == refusals[:1] * len(WORKERS)
        return refusals[0]
    phones = Elsewhere(facts, table.words)
    return summary(phones, [hosted[at] for at in range(NODES)], phones.notes)


def save(path, rows):
    columns = dict(zip(("user", "time", "text", "pet"), zip(*rows, strict=True), strict=True))
    if path.suffix == ".parquet":
        parquet.write_table(pa.table(columns), path, row_group_size=4)
    else:
        path.write_text("\n".join(map(",".join, [columns, *rows])) + "\n", "utf-8")
    return path


@settings(max_examples=60)
@given(
    st.lists(ROWS, min_size=1, max_size=12),
    st.sampled_from(["csv", "blocks", "parquet", "folder"]),
    st.sampled_from([None, "counts"]),
    st.sampled_from([True, True, False]),
)
def test_the_parts_give_the_phones_notes_and_refusals_of_the_whole(tmp_path_factory, rows, form, words, skips):
    folder = tmp_path_factory.mktemp("parts")
    data, users = save(folder / ("a.parquet" if form == "parquet" else "a.csv"), rows), None
    if form == "folder":
        save(folder / "b.parquet", rows[::2])
        data, users = folder, folder / "users.csv"
        users.write_text("user,pet\nana,cat\nbo,\nsilent,dog\n")
    table = unread(data, users, words, skip_bad_rows=skips, timezone="Asia/Tokyo")
    with in_blocks(100) as patched:
        if form != "blocks":
            patched.undo()
        assert in_parts(table) == whole(table)


def test_one_persons_date_settles_the_order_for_all_and_one_persons_emoji_is_enough(tmp_path):
    rows = [(user, "03/04/2024 10:00", "hi", "cat") for user in "abcdefgh"] + [("a", "14/04/2024 10:00", "😂", "")]
    table = unread(save(tmp_path / "t.csv", rows))
    count, _, _, notes, *_ = found = in_parts(table)
    assert (count, notes, found) == (8, [], whole(table))


def test_rows_that_two_tables_share_are_counted_over_all_parts(tmp_path):
    for name in ("a.csv", "b.csv"):
        save(tmp_path / name, [(str(user), "2024-03-14 21:05", "😂", "cat") for user in range(1200)])
    assert in_parts(unread(tmp_path))[3] == [
        "1,200 rows are the same as rows of another table. All of them are counted."
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_part_scans_only_its_own_texts_and_tells_only_counts(tmp_path, name):
    users = [f"{MARKER}{number}" for number in range(30)]
    table = unread(save(tmp_path / name, [(user, "2024-03-14 21:05", f"{user} 😂", "cat") for user in users] * 2))
    scanned = []
    for partitions in WORKERS:
        with patch.object(log, "scan", wraps=log.scan) as scan, patch.object(tables, "repaired", wraps=list) as repair:
            hosted, facts = table.part(partitions, NODES)
        writers = [call.args[0].split()[0] for call in scan.call_args_list]
        own = {phone for phones in hosted.values() for part in phones for phone in part.ids.tolist()}
        assert set(populations.phone_ids(writers).tolist()) == own
        assert sum(len(call.args[0]) for call in repair.call_args_list) == facts.messages == 2 * facts.phones > 0
        assert MARKER.encode() not in pickle.dumps(facts)
        scanned += writers
    assert sorted(scanned) == sorted(users * 2)


def test_a_worker_needs_the_very_files_and_finds_them_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    file = write_messages(tmp_path / "data" / "a.csv", 4)
    monkeypatch.chdir(tmp_path)
    table = unread(file.parent.relative_to(tmp_path))
    monkeypatch.chdir("/")
    assert table.is_here()
    assert table.part(range(NODES), NODES)[1].messages == 32
    more = write_messages(tmp_path / "data" / "b.csv", 4)
    assert not table.is_here()
    with pytest.raises(fm.UserError, match=r"^data: the data changed"):
        table.part([0], NODES)
    more.unlink()
    os.utime(file, (0, 0))
    assert not table.is_here()
    file.unlink()
    file.parent.rmdir()
    assert not table.is_here()


def test_a_chat_and_one_persons_messages_are_not_for_parts(tmp_path):
    (users := tmp_path / "users.csv").write_text("user,pet\nAna,cat\n")
    (tmp_path / "chat.txt").write_text("14/03/2024, 21:05 - Ana: hi 😂\n", "utf-8")
    assert not unread(tmp_path, users).divisible
    table = write_messages(tmp_path / "a.csv", 2)
    assert (unread(table, users).divisible, unread(table, me="Ana").divisible) == (True, False)


def test_the_digest_waits_until_it_is_wanted_and_does_not_depend_on_the_nodes(tmp_path):
    rows = [(user, "2024-03-14 21:05", f"{user} pizza 😂", "cat") for user in "abcdefgh"]
    one, other = (fm.Phones.read(save(tmp_path / "t.csv", rows), words="counts") for _ in range(2))
    other.hosted(5)
    assert "digest" not in vars(other)
    digests = [one.digest]
    assert [other.digest] == digests
    for at, cell in enumerate(["z", "2024-03-14 21:06", "a pizza 🎉", "dog"]):
        changed = [(*rows[0][:at], cell, *rows[0][at + 1 :]), *rows[1:]]
        digests.append(fm.Phones.read(save(tmp_path / "t.csv", changed), words="counts").digest)
    assert len(set(digests)) == 5
