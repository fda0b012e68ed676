import gzip
import io
import json
from datetime import UTC, datetime
from unicodedata import normalize
from uuid import UUID

import ftfy.bad_codecs  # noqa: F401 - the code pages as Windows reads them, with no gaps
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from fedmoji.client.messages import Pattern
from fedmoji.client.phones import phone_ids
from fedmoji.client.readers import NoRows
from fedmoji.common.errors import UserError
from fedmoji.common.vocabulary import EMOJI
from tests.client.readers.writing import (
    at,
    delimited,
    json_lines,
    kept,
    parquet,
    reading_of,
    refusal,
    save,
    workbook,
    zipped,
)

HEADER = ("user", "time", "text")
ROWS = [("007", "2024-03-14T21:05:00", 'a, "b"\nc 😂'), ("NA", "2024-03-15T08:00:00", "")]
KEPT = [("007", at("2024-03-14T21:05"), "😂"), ("NA", at("2024-03-15T08:00"), "")]
PADDED = [(" Text ", "note", "USER", "Time"), *((text, "🎉", f" {user} ", time) for user, time, text in ROWS)]
TITLED = [("User",), ("Messages; March, 2024",), (), HEADER, ("", "", ""), ROWS[0], (), HEADER, ROWS[1], (" ",)]

AS_SAVED = {
    "pipes": delimited([HEADER, *ROWS], delimiter="|"),
    "old Mac line ends": delimited([HEADER, *ROWS], lineterminator="\r", quoting=1),
    "Excel's separator line": "\ufeffsep=;\r\n" + delimited([HEADER, *ROWS], delimiter=";"),
    "spaces after commas": 'user, time, text\n007, 2024-03-14T21:05:00, "a, 😂"\nNA, 2024-03-15T08:00:00',
    "trailing separators": delimited([HEADER, *((*row, "", "") for row in ROWS)]),
    "TSV with bare quotes": 'user\ttime\ttext\n007\t2024-03-14T21:05:00\t"a" 😂\nNA\t2024-03-15T08:00:00\t"b\n',
    "R's TSV": 'user\ttime\ttext\n"007"\t2024-03-14 21:05:00\t"a \\"b\\" 😂"\n"NA"\t2024-03-15 08:00:00\tNA',
    "R's escapes": delimited([HEADER, ("007", ROWS[0][1], "<U+0001F602> <U+FFFFFFFF>"), ROWS[1]]),
    "R's escaped units": delimited([HEADER, ("007", ROWS[0][1], "<U+D83D><U+DE02>"), ROWS[1]]),
    "JSON without empty values": '{"user": "NA", "time": "2024-03-15T08:00"}\n{}\n' + json_lines([HEADER, ROWS[0]]),
    "padded CSV": delimited(PADDED),
    "padded JSON Lines": "\ufeff\n" + json_lines(PADDED).replace("}\n", "}\r\n\r\n"),
    "padded Parquet": parquet(PADDED),
    "padded workbook": workbook(PADDED),
    "titled CSV": delimited(TITLED),
    "titled workbook": workbook([("Read me",)], TITLED),
    "a sheet a month": workbook([HEADER, ROWS[0]], [HEADER, ROWS[1]]),
    "escaped workbook": workbook([HEADER, ("007", ROWS[0][1], "_xD83D__xDE02_"), ROWS[1]]),
    "gzip": gzip.compress(delimited([HEADER, *ROWS]).encode()),
    "gzip in two members": b"".join(gzip.compress(json_lines([HEADER, row]).encode()) for row in ROWS),
    "JSON array": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2),
    "columns named like an app's": json_lines([(*HEADER, "from_id"), *((*row, 1) for row in ROWS)]),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "messages"


@pytest.mark.parametrize("name", AS_SAVED)
def test_tables_as_they_are_saved(file, name):
    assert kept(save(file, AS_SAVED[name])) == KEPT


def test_ids_that_look_the_same_are_one_user(file):
    save(
        file, delimited([HEADER, *((user, "2024-03-14", "") for user in ("Zoé", "Zoe\u0301", "\ufeffZoé\xa0", "zoé"))])
    )
    reading = reading_of(file)
    assert reading.messages.users == ("Zoé", "zoé")
    assert "differ only in case" in reading.notes[-1]


def test_rows_under_a_name_much_like_mine_are_not_left_out_silently(file):
    save(file, delimited([HEADER, *((user, "2024-03-14", "") for user in ("Ana", "ANA", "Ana.", "Bo", "bo"))]))
    reading = reading_of(file, me="Ana")
    assert len(reading.messages) == 1
    assert "much like you: ANA, Ana.. " in reading.notes[-1]


def test_other_column_names(file):
    save(file, delimited([("Author ID", "sent", "body"), *ROWS]))
    assert "`text_column=`" in refusal(file)
    assert "(it has author id, sent, body)" in refusal(file, time_column="sent")
    assert kept(file, user_column="author id", time_column="Sent", text_column="body") == KEPT


def test_a_workbook_id_is_read_as_it_is_shown(file):
    book = Workbook()
    for row in (HEADER, (7, ROWS[0][1], 12), (8.0, ROWS[1][1], None)):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(file)
    assert reading_of(file).messages.users == ("007", "8")


def test_parquet_types(file):
    columns = {
        "user": pa.array([7, 7]).dictionary_encode(),
        "time": pa.array([at("2024-03-14") * 10**9 + 1] * 2, pa.timestamp("ns", "Asia/Tokyo")),
        "text": pa.array(["😂".encode(), None]),
    }
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    assert kept(save(file, buffer.getvalue()), timezone="America/Lima") == [
        ("7", at("2024-03-14"), "😂"),
        ("7", at("2024-03-14"), ""),
    ]


def test_int96_times_are_utc(file):
    table = pa.table({"user": ["a"], "time": [datetime(2024, 3, 14, tzinfo=UTC)], "text": [""]})
    pq.write_table(table, file, use_deprecated_int96_timestamps=True, store_schema=False)
    assert kept(file, timezone="Asia/Tokyo") == [("a", at("2024-03-14"), "")]


def test_binary_ids(tmp_path, file):
    ids = [UUID(int=2**127).bytes, b"\0\1", b"\1\0", b" A", b"A ", "Zoé".encode()]
    users = save(tmp_path / "users.csv", f"user,g\n{UUID(int=2**127)},f\n")
    reading = reading_of(save(file, parquet([HEADER, *((user, "2024-03-14", "") for user in ids)])), users, ["g"])
    assert reading.messages.users == ("0001", "0100", "2041", "4120", str(UUID(int=2**127)), "Zoé")
    assert reading.shared["g"].codes.tolist() == [-1, -1, -1, -1, 0, -1]


def test_32_bit_ids_are_refused_where_people_could_merge(file):
    def write(*ids):
        columns = [pa.array(ids, pa.float32()), ["2024-03-14"] * 2, [""] * 2]
        pq.write_table(pa.table(columns, list(HEADER)), file)
        return file

    assert reading_of(write(2**24 - 1, 7)).messages.users == ("16777215", "7")
    assert "row 1: the user id is a long number" in refusal(write(2.0**24, 2.0**24 + 1))


def test_a_partitioned_table(tmp_path):
    ids = ["007", "a/b=c é"]
    table = pa.table({"User": ids, "g": ["f", None], "time": ["2024-03-14"] * 2, "text": ["😂", "🎉"]})
    pq.write_to_dataset(table, tmp_path / "messages", ["g", "User"])
    pq.write_metadata(table.schema, tmp_path / "messages" / "_metadata")
    save(tmp_path / "messages" / "_SUCCESS", "")
    pq.write_to_dataset(pa.table({"user": ids, "age": [30, 40]}), tmp_path / "users", ["age"])
    reading = reading_of(tmp_path / "messages", tmp_path / "users", ["g", "age"])
    assert (reading.messages.users, reading.notes) == (tuple(ids), ())
    assert [reading.shared[name].codes.tolist() for name in ("g", "age")] == [[0, -1], [0, 1]]
    assert sorted(kept(tmp_path / "messages")) == [(ids[0], at("2024-03-14"), "😂"), (ids[1], at("2024-03-14"), "🎉")]


def garbled(text, encoding="sloppy-windows-1252"):
    return text.encode().decode(encoding)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (garbled("ok 👩‍💻 ❤️ ✨ 1️⃣ 🇧🇷"), "👩‍💻❤️✨1️⃣🇧🇷"),
        (garbled("😂", "latin-1"), "😂"),
        (normalize("NFD", garbled("😂")), "😂"),
        (garbled("güzel 😂", "sloppy-windows-1254"), "😂"),
        (garbled(garbled("😂")), "😂"),
        (f"🎉 and {garbled('😂')}", "🎉😂"),
        ("<b>&#x1F602;</b> &hearts; &amp;#128514; &#55357;&#56834;", "😂♥️😂😂"),
        ("â la carte, ðá & co; &copy; &lt;3 👩‍💻 🏴󠁧󠁢󠁳󠁣󠁴󠁿 ‼️", "👩‍💻🏴󠁧󠁢󠁳󠁣󠁴󠁿‼️"),
    ],
)
def test_garbled_emoji_come_back(file, text, expected):
    assert kept(save(file, delimited([HEADER, ("a", "2024-03-14", text)])))[0][2] == expected


@pytest.mark.parametrize("encoding", ["sloppy-windows-1252", "sloppy-windows-1250", "sloppy-windows-1251", "macroman"])
def test_every_emoji_comes_back_even_alone(file, encoding):
    rows = [("a", "2024-03-14", garbled(emoji, encoding)) for emoji in EMOJI]
    save(file, delimited([HEADER, *rows]))
    assert [emoji for _, _, emoji in kept(file)] == list(EMOJI)
    assert reading_of(file).messages.pattern[EMOJI.index("⚽")] == Pattern.ONLY


BAD_ROWS = [
    "x,never,😭,m",
    ",2024-03-14,😭,m",
    "x,2024-03-14,a,b,c",
    'x,2024-03-14,"a" b,m',
    "1.2E+17,2024-03-14,,m",
    "x",
]


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(BAD_ROWS)), min_size=1, max_size=4))
def test_bad_rows_are_skipped_on_request_and_change_no_other(tmp_path_factory, bad):
    lines = [delimited([(*row, "f")]) for row in ROWS]
    for place, row in bad:
        lines.insert(place, f"{row}\n")
    file = save(tmp_path_factory.getbasetemp() / "bad.csv", "".join(["user,time,text,g\n", *lines]))
    assert "`skip_bad_rows=True`" in refusal(file)
    assert kept(file, skip_bad_rows=True) == KEPT
    reading = reading_of(file, columns=["g"], skip_bad_rows=True)
    assert (reading.messages.users, reading.shared["g"].values) == (("007", "NA"), ("f",))
    assert reading.skipped == {"rows that cannot be read": len(bad)}
    assert f"read: {len(bad)}. The first: {file}, line" in reading.notes[0]


def test_a_broken_json_line_can_be_skipped(file):
    save(file, '{"user": "x", "ti\n' + json_lines([HEADER, *ROWS, ("x", "2024-03-14", [])]))
    assert kept(file, skip_bad_rows=True) == KEPT
    assert reading_of(file, skip_bad_rows=True).skipped == {"rows that cannot be read": 2}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('x,2024-03-14,"so\na,2024-03-14,hi\nb,2024-03-14,"there"\nc,2024-03-14,', "line 2: a double quote"),
        ('x,2024-03-14,"so\na,2024-03-14,hi",there\nc,2024-03-14,', "line 2: 4 cells"),
        ("x,never,\ny,never,", "line 2: the time"),
    ],
)
def test_skipping_drops_neither_other_peoples_rows_nor_a_whole_table(file, rows, cause):
    assert cause in refusal(save(file, f"user,time,text\n{rows}"), skip_bad_rows=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("user,time,text\n\n", "empty"),
        ("user,text\na,secret", "no column 'time'"),
        ("a,2024-03-14,secret\n", "no column 'user' or 'time' or 'text'"),
        ("ana,yesterday,secret\n", "no column"),
        ('user\ttime\ttext\nx\t2024-03-14\t"so\na\t2024-03-14\t\nx\t2024-03-14\tthere"', "line 2: a quoted cell"),
        ('user\ttime\ttext\nx\t2024-03-14\t "so\n\na\t2024-03-14\nx\t2024-03-14\tthere"', "line 2: a quoted cell"),
        ('user\ttime\ttext\nx\t2024-03-14\t"so" there\na\t2024-03-14\t"a\nsecret"', "line 3: a quoted cell"),
        ('{"user": {"0": "a"}, "time": {"0": 1710450300000}, "text": {"0": "secret"}}', 'orient="records"'),
        ("user,time,text\na,24/03/15,\nx,99/12/31,", "line 3: the date 99/12/31 seems"),
        ("user,time,text,Text\na,2024-03-14,secret,", "two columns"),
        ('user,time,text\na,2024-03-14,"x\ny"\na,2024-03-14,my, secret\n', "line 4: 4 cells"),
        ('user,time,text\na,2024-03-14,"secret\na,2024-03-14,x\n', "line 2: a double quote"),
        ("user,time,text\n,2024-03-14,secret", "line 2: the user is missing"),
        ("user,time,text\na,secret,2024-03-14", "line 2: the time"),
        ("user,time,text\na,2024-03-14,x\na,2024-03-14,secret é".encode("cp1252"), "line 3: not UTF-8"),
        ("user,time,text\n".encode("utf-16"), "CSV UTF-8"),
        ('{"user": "a", "time": "2024-03-14", "text": ""}\n{"user": "secret', "line 2: not a whole JSON"),
        ('{"user": "a", "time": "2024-03-14", "text": ["secret"]}', "line 1: the user or the text is a list"),
        ("user;time;text\n1e+05;2024-03-14;\n1,23457E+17;2024-03-14;secret", "line 3: the user id is a long number"),
        (json_lines([HEADER, (1.2345678901234568e17, "2024-03-14", "")]), "line 1: the user id is a long number"),
        ("```csv\nuser,time,text\na,2024-03-14,secret\n```", "code fence"),
        ('// note\n{"user": "a", "time": "2024-03-14", "text": ""}', "a comment"),
        (b"PAR1 cut", "damaged"),
        (b"\xd0\xcf\x11\xe0", "xlsx"),
    ],
)
def test_bad_tables(file, content, cause):
    message = refusal(save(file, content))
    assert message.startswith(str(file))
    assert cause in message
    assert "secret" not in message


def test_a_message_cannot_pass_for_the_header(file):
    assert kept(save(file, delimited([HEADER, ROWS[0], ("NA", ROWS[1][1], "hi\nuser,time,text,more\nbye")]))) == KEPT


def test_one_row_cannot_drop_or_turn_a_table_in_a_folder(tmp_path):
    save(tmp_path / "a.json", json.dumps([{"user": "x", "text": "[hi]", "time": "03/04/2024"}], indent=1))
    assert kept(tmp_path, date_order="dmy") == [("x", at("2024-04-03"), "")]
    save(tmp_path / "b.jsonl", json_lines([HEADER, ("x", "03/14/2024", "")]))
    assert "no date under `date_order=dmy`" in refusal(tmp_path, date_order="dmy")
    save(tmp_path / "b.jsonl", json_lines([HEADER[:2], ("x", "2024-03-14")]))
    assert "no column 'text'" in refusal(tmp_path, date_order="dmy")


@pytest.mark.parametrize("name", ["b.json", "b.jsonl", "b"])
@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(
    ("first", "is_refused"),
    [
        ({"tags": [{"Timestamp": 1, "Contents": 2, "from_id": 3}], "user": "x", "time": "2024-03-16"}, False),
        ({"note": "n" * 70_000, "user": "x", "time": "2024-03-16", "text": ""}, False),
        ({"user": "x"}, True),
        ({"note": "n" * 70_000, "tree": json.loads("[" * 99 + "]" * 99)}, True),
    ],
)
def test_an_odd_first_record_does_not_drop_a_file(tmp_path, name, as_array, first, is_refused):
    save(tmp_path / "a.csv", delimited([HEADER, ROWS[0]]))
    records = [first, dict(zip(HEADER, ROWS[1], strict=True))]
    save(tmp_path / name, json.dumps(records, indent=1) if as_array else "\n".join(map(json.dumps, records)))
    if is_refused:
        assert f"{name}, line" in refusal(tmp_path)
    else:
        assert kept(tmp_path)[:2] == KEPT


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.csv.gz", b"\x1f\x8b"),
        ("b.csv.xz", b"\xfd7zXZ\0"),
        ("b.feather", b"ARROW1"),
        ("b.ods", zipped({"content.xml": "<a/>"})),
    ],
)
def test_a_table_in_an_unread_format_is_not_left_out_of_a_folder(tmp_path, name, content):
    save(tmp_path / "a.csv", delimited([HEADER, *ROWS]))
    assert refusal(save(tmp_path / name, content).parent).startswith(f"{tmp_path / name}: ")


def test_a_sheet_without_the_label_is_read_too(file):
    save(file, workbook([(*HEADER, "gender"), (*ROWS[0], "f")], [HEADER, ROWS[1]]))
    assert kept(file, columns=["gender"]) == KEPT


def test_a_label_in_both_tables_is_read_user_by_user(tmp_path, file):
    save(file, delimited([(*HEADER, "gender"), (*ROWS[0], "f"), (*ROWS[1], "m")]))

    def users(gender):
        records = [{"user": "007"}, {"user": "NA", "gender": gender}, {"user": "x", "gender": "f"}]
        return save(tmp_path / "users.jsonl", "\n".join(map(json.dumps, records)))

    assert reading_of(file, users(" M"), ["gender"]).shared["gender"].among(["f", "m"]).tolist() == [0, 1, 0]
    assert "line 4: user NA has two different values" in refusal(file, users=users("f"), columns=["gender"])


def test_only_an_empty_table_of_messages_has_no_rows(file):
    with pytest.raises(NoRows):
        reading_of(save(file, "user,time,text\n"))
    with pytest.raises(UserError) as caught:
        reading_of(file, users=file)
    assert not isinstance(caught.value, NoRows)


def test_a_missing_file(file):
    assert "No such file" in refusal(file)


def test_lost_emoji_are_pointed_out(file):
    assert "CSV UTF-8" in reading_of(save(file, "user,time,text\na,2024-03-14,??")).notes[0]


@pytest.mark.parametrize("write", [delimited, json_lines, parquet, workbook])
def test_shared_columns(tmp_path, file, write):
    rows = [("User", "Gender "), ("007", " Female"), ("007 ", "FEMALE"), ("x", "female"), ("y", None), ("z", "NA")]
    users = save(tmp_path / "users", write(rows))
    save(file, delimited([(*HEADER, "language"), (*ROWS[0], "de"), (*ROWS[0], ""), (*ROWS[1], "")]))
    reading = reading_of(file, users, ["gender", "Language"])

    assert reading.messages.users == ("007", "NA", "x", "y", "z")
    assert reading.shared["gender"].values == ("Female", "NA", "female")
    assert reading.shared["gender"].among(["male", "female"]).tolist() == [1, -1, 1, -1, -1]
    assert reading.shared["language"].among(["de"]).tolist() == [0, -1, -1, -1, -1]
    assert [note[-3:] for note in reading.notes] == [" 1.", " 3."]
    phones = reading.phones()
    assert phones.histories.messages.tolist() == [2, 1, 0, 0, 0]
    assert phones.ids[0] == phone_ids(["007"])[0]


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        ("user,gender\n007,f\n007,m", "gender", "line 3: user 007 has two different values"),
        ("user,gender\n", "gender", "empty"),
        ("user,gender\n007,f", "sex", "no column 'sex'; choose among gender"),
        ("user,gender\n007,f", "gendre", "no column 'gendre'; did you mean “gender”"),
        ("user,gender\n7,f", "gender", "none of its users"),
        ("user,text\n007,f", " TEXT", "never leave"),
        ("user,gender\n007,f", "user", "never leave"),
    ],
)
def test_bad_users_tables(tmp_path, file, content, column, cause):
    users = save(tmp_path / "users.csv", content)
    assert cause in refusal(save(file, delimited([HEADER, *ROWS])), users=users, columns=[column])


def test_a_folder_of_tables_loses_no_row(tmp_path):
    save(tmp_path / "a.csv", delimited([HEADER, *ROWS]))
    save(tmp_path / "b" / "part", parquet([HEADER, ROWS[0]]))
    save(tmp_path / "README.txt", "About these files")
    users = save(tmp_path / "users.csv", "user\n007\nNA")
    assert kept(tmp_path) == [KEPT[0], *KEPT]
    left_out, repeated = reading_of(tmp_path, users).notes
    assert left_out.endswith(": README.txt.")
    assert "another table" in repeated

    save(tmp_path / "c.csv", "user,when,text\n")
    assert "c.csv: no column 'time'" in refusal(tmp_path)


def test_the_congress_table_has_its_published_counts(shared_data):
    reading = reading_of(
        shared_data / "congress" / "messages.parquet", shared_data / "congress" / "users.csv", ["party"]
    )
    messages = reading.messages
    assert (len(messages), (messages.pattern > 0).sum(), len(messages.emoji)) == (960_706, 73_082, 135_241)
    assert (reading.shared["party"].among(["D"]) == 0).sum() == 268
