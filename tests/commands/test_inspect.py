import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[1] / "client" / "readers" / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(cli, name):
    case = EXPECTED[name]
    outcome = cli("inspect", SAMPLES / case.get("file", name), *case["args"], "--json")
    if "refused" in case:
        assert (outcome.status, outcome.out) == (1, "")
        assert case["refused"] in outcome.err
    else:
        found = [json.loads(line) for line in outcome.out.splitlines()]
        assert [(each["time"], each["emoji"]) for each in found] == [
            (f"{message['time']}Z", message["emoji"]) for message in case["messages"]
        ]
        assert {each["user"] for each in found} == ({case["args"][1]} if "--me" in case["args"] else {"Ana", "Rui"})


def test_the_consent_screen_shows_what_is_kept_and_no_text(cli):
    screen = cli("inspect", SAMPLES / "whatsapp_android_us.txt", "--me", "Ana", "--timezone", "Asia/Tokyo").out
    for fact in (
        "WhatsApp",
        "5 typed, 4 of them with emoji",
        "😂 4",
        "3  written by someone else",
        "1  media",
        "1  system lines",
        "2024-03-14 21:05:00  😂 😂  (emoji only, emoji in a row, the same emoji repeated)",
        "2024-03-09  1",
        "only masked sums",
    ):
        assert fact in screen
    for secret in ("cinnamon", "laughing", "Bruno", "🥐", "🏽"):
        assert secret not in screen


def test_without_me_the_screen_lists_the_people(cli):
    screen = cli("inspect", SAMPLES / "whatsapp_android_24h.txt").out
    assert "3: Ana, Ana Clara, Anabel" in screen
    assert "--me NAME" in screen


def test_json_times_are_utc(cli):
    outcome = cli("inspect", SAMPLES / "whatsapp_android_us.txt", "--me", "Ana", "--timezone", "Asia/Tokyo", "--json")
    assert json.loads(outcome.out.splitlines()[0])["time"] == "2024-03-08T23:17:00Z"


def test_an_owner_who_typed_nothing(cli, tmp_path):
    chat = tmp_path / "chat.txt"
    chat.write_text("14/03/2024, 21:05 - Ana: <Media omitted>\n14/03/2024, 21:06 - Bo: 😂\n", "utf-8")
    assert "0 typed" in cli("inspect", chat, "--me", "Ana").out


def test_names_cannot_drive_the_terminal(cli, tmp_path):
    table = tmp_path / "messages.jsonl"
    table.write_text(json.dumps({"user": "a\x1b[2J\ud83d", "time": "2024-03-14", "text": "😂"}))
    for arguments in ((), ("--json",)):
        assert "\x1b" not in cli("inspect", table, *arguments).out.encode().decode()
    assert json.loads(cli("inspect", table, "--json").out)["user"] == "a\x1b[2J\ud83d"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("--timezone", "Mars/Base"), "IANA"), (("--date-order", "dym"), "dmy, mdy or ymd"), (("--me", "Zed"), "Emeka")],
)
def test_bad_options(cli, arguments, cause):
    outcome = cli("inspect", SAMPLES / "table.csv", *arguments)
    assert outcome.status == 1
    assert cause in outcome.err
