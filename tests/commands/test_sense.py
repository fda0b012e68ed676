import json

from tests.words import remove_extra, require_encoder


def test_each_emoji_gets_its_meaning_in_order(cli):
    require_encoder()
    text = "could you feed the cat 🙏🏽 the barn is burning 🔥"
    rows = json.loads(cli("sense", text, "--json").out)
    assert [(row["emoji"], row["sense"]) for row in rows] == [("🙏", "please"), ("🔥", "fire")]
    assert {"prayer", "thanks", "high five"} <= {other["sense"] for other in rows[0]["others"]}
    assert cli("sense", *text.split()).out.startswith("🙏  please")


def test_without_words_the_usual_meaning_is_given_as_such(cli, monkeypatch):
    remove_extra(monkeypatch)
    assert cli("sense", "🙏").out.startswith("🙏  thanks  (its usual meaning")
    assert json.loads(cli("sense", "🙏", "--json").out)[0]["score"] is None


def test_a_text_without_emoji_has_no_senses(cli, monkeypatch):
    remove_extra(monkeypatch)
    assert json.loads(cli("sense", "hello", "--json").out) == []
    assert "no emoji" in cli("sense", "hello").out


def test_a_text_past_the_limit_is_refused(cli):
    outcome = cli("sense", "a🙏" * 2501)
    assert outcome.status == 1
    assert "limit is 5,000" in outcome.err
