import json
import subprocess
import sys

import numpy as np
import pytest

from fedmoji.common.suggest_model import FILE_NAME, Layout, SuggestModel, Tables, weight_count
from fedmoji.common.wire import pack
from tests.words import remove_extra, require_encoder

COMMON = ("😂", "❤️", "😍", "👍", "😭", "🙏", "🎉", "☕")
TABLE = """\
user,time,text,language
ana,2024-03-01T10:00:00,hi 🦔,es
bo,2024-03-01T11:00:00,⚽⚽ goal 🎉,en
ana,2024-03-02T10:00:00,no emoji,es
ana,2024-03-03T10:00:00,🦔🍄,es
ana,2024-03-04T10:00:00,🦔🍄,es
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Speakers of Spanish like 🙏, and everyone likes ☕ from 6 to 8 in the morning."""
    layout = Layout(emoji=COMMON, group="Language", groups=("en", "es"), date="early")
    lifts, shares = np.ones(layout.cells), 1 / np.arange(3, 11)
    layout.tables(lifts)["group"][1, COMMON.index("🙏")] = layout.tables(lifts)["hour"][3, COMMON.index("☕")] = 30
    tables = Tables(layout=layout, shares=pack(shares / shares.sum()), lifts=pack(lifts))
    model = SuggestModel(tables=tables, weights=pack(np.zeros(weight_count("early"))), remark="Synthetic data.")
    folder = tmp_path_factory.mktemp("run")
    (folder / FILE_NAME).write_bytes(model.encode_file())
    return folder


@pytest.fixture
def table(tmp_path):
    (tmp_path / "messages.csv").write_text(TABLE, encoding="utf-8")
    return tmp_path / "messages.csv"


@pytest.fixture
def offer(cli, run):
    def offered(*arguments, at="2024-06-01T12:00"):
        outcome = cli("suggest", run, "--json", *(("--at", at) if at else ()), *arguments)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out) | {"notes": outcome.err}

    return offered


def test_a_replay_has_a_line_for_each_emoji_in_time_order(cli, run, table):
    outcome = cli("suggest", run, "--replay", table, "--json")
    lines = [json.loads(line) for line in outcome.out.splitlines()]
    assert lines[0] == {"user": "ana", "time": "2024-03-01T10:00:00Z", "typed": "🦔", "suggested": list(COMMON[:5])}
    assert "".join(line["user"][0] + line["typed"] for line in lines) == "a🦔b⚽b⚽b🎉a🦔a🍄a🦔a🍄"
    assert [line["typed"] == line["suggested"][0] for line in lines[1:5]] == [False, True, False, True]
    assert "🍄" not in lines[5]["suggested"]
    assert outcome.err == "Synthetic data.\nReplaying ...\n"


def test_a_closed_pipe_ends_a_replay_quietly(run, tmp_path):
    (tmp_path / "long.csv").write_text("user,time,text\n" + "ana,2024-03-01T10:00:00,🦔🍄\n" * 5000, encoding="utf-8")
    command = [sys.executable, "-m", "fedmoji", "suggest", run, "--replay", tmp_path / "long.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().decode().endswith("→ 🦔\n")
        process.stdout.close()
        assert process.stderr.read() == b"Synthetic data.\nReplaying ...\n"


def test_a_replay_for_reading_ends_with_its_score(cli, run, table):
    lines = cli("suggest", run, "--replay", table, "--me", "bo").out.splitlines()
    assert lines[0] == "2024-03-01T11:00:00Z  bo  😂 ❤️ 😍 👍 😭  → ⚽"
    assert lines[3:] == ["Of 3 emoji typed, 33.3% were offered first, and 33.3% in the row."]


def test_a_replay_takes_each_persons_group_from_a_column(cli, run, table):
    lines = cli("suggest", run, "--replay", table, "--share-column", "language", "--json").out.splitlines()
    assert [json.loads(line)["suggested"][0] for line in lines[:2]] == ["🙏", "😂"]


def test_at_uses_only_what_was_typed_before_it(offer, table):
    def row(at):
        return offer("--data", table, "--me", "ana", at=at)["suggested"]

    assert row("2024-03-01T10:00") == list(COMMON[:5])
    assert (row("2024-03-01T10:00:01")[0], "🍄" in row("2024-03-03")) == ("🦔", False)
    assert {"🦔", "🍄"} <= set(row(None))


def test_the_hour_is_the_owners(offer):
    morning = offer("--timezone", "Asia/Tokyo", at="2024-06-01T07:00")
    assert (morning["suggested"][0], morning["time"]) == ("☕", "2024-05-31T22:00:00Z")
    assert offer("--timezone", "Asia/Tokyo", at="2024-05-31T22:00Z") == morning
    assert "☕" not in offer(at="2024-05-31T22:00Z")["suggested"]


def test_the_emoji_of_the_text_are_the_context(offer, table):
    assert offer("--data", table, "--me", "ana", "--text", "🦔")["suggested"][0] == "🍄"


def test_the_words_of_the_text_bring_emoji_that_fit(cli, run, offer):
    require_encoder()
    assert offer("--text", "so much to do today. " * 50 + "let us all get some pizza, a big hot cheese pizza")[
        "for_words"
    ][:1] == ["🍕"]
    assert "words  🍕  pizza" in cli("suggest", run, "--text", "pizza").out


def test_without_the_extra_keywords_fit_the_words(offer, monkeypatch):
    remove_extra(monkeypatch)
    offered = offer("--text", "pizza 🎉")
    assert (offered["suggested"][0], offered["for_words"][0]) == ("🎉", "🍕")


def test_an_empty_history_follows_what_the_owner_shares(offer):
    assert offer()["suggested"] == list(COMMON[:5])
    assert offer("--share", " LANGUAGE = ES")["suggested"][0] == "🙏"
    assert "knows language as en, es" in offer("--share", "language=spanish")["notes"]
    assert "no order by “gender”, only by language" in offer("--share", "gender=male")["notes"]


def test_a_history_without_emoji_is_an_empty_one(cli, run, offer, table):
    table.write_text("user,time,text\nana,2024-03-01T10:00:00,hello\n")
    assert offer("--data", table)["suggested"] == list(COMMON[:5])
    assert cli("suggest", run, "--replay", table, "--json").out == ""


def test_a_table_with_no_rows_is_a_new_phone(offer, table):
    table.write_text("user,time,text\n")
    offered = offer("--data", table, "--share", "language=es")
    assert offered["suggested"][0] == "🙏"
    assert "holds no messages" in offered["notes"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "TABLE"], "it holds several people (ana, bo); choose one with --me"),
        (["--replay", "TABLE", "--text", "hi"], "leave out --data, --text and --at"),
        (["--me", "ana"], "give it with --data"),
        (["--at", "03/04/2024"], "--at 03/04/2024: not a time"),
        (["--at", "1900-01-01"], "from 1970 to 2105"),
        (["--share", "es"], "give NAME=VALUE"),
    ],
)
def test_bad_options_get_one_message(cli, run, table, arguments, message):
    outcome = cli("suggest", run, *(table if argument == "TABLE" else argument for argument in arguments))
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err


def test_a_folder_without_a_model_says_how_to_get_one(cli, tmp_path):
    assert "--tasks suggest" in cli("suggest", tmp_path).err


def test_a_run_on_a_table_with_no_label_gives_a_keyboard(cli, tmp_path):
    rows = (f"{user},2024-03-0{day}T10:00:00,🌵🌙\n" for user in range(300) for day in (1, 2))
    (tmp_path / "all.csv").write_text("user,time,text\n" + "".join(rows), encoding="utf-8")
    options = ["--tasks", "suggest", "--rounds", 2, "--nodes", 3, "--seed", 1, "--out", tmp_path / "run"]
    assert "Suggestions" in cli("simulate", "--data", tmp_path / "all.csv", *options).out
    outcome = cli("suggest", tmp_path / "run", "--json")
    assert set(json.loads(outcome.out)["suggested"][:2]) == {"🌵", "🌙"}
    assert "private" in outcome.err
