"""The tasks `words` and `meaning` find what was planted, and nothing that is not on the public list."""

import json
import math

import pytest

import fedmoji as fm
from fedmoji.client.words.spots import SLANG
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import CENTRED, FILE_NAME, NAMED
from tests.people import stand_in_encoder
from tests.with_words.conftest import CUES, SECRETS

QUIET = {"epsilon": 8, "seed": 1, "nodes": 1, "helpers": 2, "progress": False}


def holds(estimate, value, slack=1.6):
    return abs(estimate.value - value) <= slack * (estimate.high - estimate.low) / 2 + 1e-6


def test_no_word_of_anyones_text_is_in_a_plan_a_message_or_a_result(run):
    files = [path for path in run.folder.parent.rglob("*") if path.is_file()]
    assert {"transcript", "result.json", "report.html", "words.safetensors"} <= {path.name for path in files}
    for content in (path.read_bytes() for path in files):
        for secret in SECRETS:
            assert secret[:8].encode() not in content
            assert json.dumps(secret[:8])[1:-1].encode() not in content
    words = run["words"]
    said = {*words.words, *words.stored.inputs.words, *(each.companion for each in words.change.shifts if each.is_word)}
    assert said <= set(word_list().words)


def test_the_run_spends_its_budget_and_no_more(run):
    for releases in (run.privacy.releases, run.privacy.releases_of_other_role):
        assert math.fsum(each.rho for each in releases) <= run.privacy.rho * (1 + 1e-6)
    assert run.privacy.epsilon == 8


def test_each_emoji_gets_its_planted_word_first(run):
    words = run["words"]
    assert {emoji: words.nearest[emoji][0].word for emoji in CUES} == CUES
    assert {word for word, _ in words.near("🐻", count=2)} == {"honey", "crash"}
    assert "hold" not in dict(words.near(["🚀", "💎"], minus="💎"))
    table = words.to_frame("nearest_words")
    assert table[table.emoji == "🚀"].word.iloc[0] == "moon"
    with pytest.raises(fm.UserError, match="no words for 🍕, as it was not asked about"):
        words.near("🍕")


def test_slang_falls_as_emoji_rise(run, messages):
    words, exact = run["words"], run.exact["words"]
    rate = messages.text.map(SLANG.search).notna().groupby(messages.user).mean().mean()
    assert exact.slang_rate["all"].value == pytest.approx(rate)
    assert holds(words.slang_rate["all"], rate)
    assert json.loads(run.to_json())["words"]["slang_rate"]["all"].keys() == {"value", "low", "high"}
    assert words.slang.all.correlation.high < -0.8
    assert len(exact.slang.by_joining) > 2
    first, *_, last = exact.slang.by_joining.values()
    assert first.correlation.value < -0.9
    assert last.slang["2024-01"] is None


def test_a_change_of_words_and_of_companions_is_found(run):
    change = run["words"].change
    moves = {(each.emoji, each.companion): each.change.value > 0 for each in change.shifts}
    assert change.periods[0].startswith("2024-01")
    assert [moves["🐻", "crash"], moves["🐻", "honey"], moves["💎", "🙌"]] == [True, False, True]


def test_words_help_the_row_and_the_private_scores_hold(run):
    model, exact = run["words"].text_to_emoji, run.exact["words"].text_to_emoji
    assert exact.top_1.value > 0.7 > 0.3 > exact.without_words.top_1.value
    assert all(holds(getattr(model, name), getattr(exact, name).value) for name in ("top_1", "top_5"))
    assert run["words"].stored.keyboard == run["suggest"].stored


def test_a_saved_run_opens_with_its_report(run):
    loaded = fm.load(run.folder)
    assert loaded.to_json() == run.to_json()
    assert loaded["words"].stored == run["words"].stored
    page = (run.folder / "report.html").read_text()
    assert all(title in page for title in ("Text to emoji", "Nearest words", "Slang and emoji", "Change of meaning"))


def test_meaning_between_any_two_periods_reads_no_word(messages):
    task = fm.Meaning(periods=["2024-03-10:2024-06-20", "2024-08:2024-12"])
    result = fm.simulate(fm.Phones.from_frames(messages), [task], **QUIET)
    assert result[task].to_frame()[["emoji", "companion"]].to_numpy().tolist()[0] == ["💎", "🙌"]


def test_one_visit_gives_all_but_the_model(phones):
    task = fm.Words(analyses=["slang", "nearest", "change"], emoji=["🚀", "😂"])
    found = fm.simulate(phones, [task], visits=1, period="2024:2024", expected_phones=3000, **QUIET)[task]
    assert found.slang.all.correlation.value < -0.8
    assert found.near("😂")[0][0] == "funny"
    with pytest.raises(fm.UserError, match="takes several visits"):
        fm.simulate(phones, [fm.Words()], visits=1, **QUIET)


def test_slang_is_a_question_too(phones, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(
        '[questions.lol]\nslang = true\nperiods = ["2024-01", "2024-12"]\n[tasks.words]\nwords = "slang"\n'
    )
    result = fm.simulate(phones, study=study, **QUIET)
    early, late = result["lol"].to_frame().value
    assert early > 0.35 > 0.2 > late
    assert result["words"].nearest is None


def test_a_forecast_lists_the_releases_and_shrinks_with_the_cohort():
    small, large = (fm.forecast([fm.Words(), fm.Meaning()], phones=count) for count in (3000, 30_000))
    assert {"training on words", "the words near each emoji"} <= {each.name for each in large.releases}
    errors = [{each.name: each.error for each in one.statistics}["the rate of slang"]["all"] for one in (small, large)]
    assert errors[0] > 5 * errors[1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda frame: fm.simulate(fm.Phones.from_frames(frame), [fm.Words()]), "read them with `words=True`"),
        (lambda frame: fm.simulate(fm.Phones.from_frames(frame), [fm.Slang()]), "words='counts'"),
        (lambda frame: fm.simulate(fm.Phones.synthetic(10), [fm.Words()]), "synthetic people write no words"),
        (lambda frame: fm.Phones.from_frames(frame, words="yes"), "`words=`: give True"),
        (lambda frame: fm.Words(analyses=["slangs"]), "did you mean"),
        (lambda frame: fm.Meaning(periods=["2024"]), "give two periods"),
        (lambda frame: fm.Meaning(periods=["2024", "2024-05"]), "let none overlap"),
    ],
    ids=range(7),
)
def test_a_mistake_is_refused_with_the_way_out(messages, call, cause):
    with pytest.raises(fm.UserError, match=cause):
        call(messages.head(20))


@pytest.fixture
def command(cli):
    def printed(*arguments):
        with stand_in_encoder():
            outcome = cli(*arguments, "--json")
        assert outcome.status == 0, outcome.err
        return [json.loads(line) for line in outcome.out.splitlines()]

    return printed


def test_the_one_row_follows_the_words_before_the_emoji(command, run):
    def first(text, *options):
        return command("suggest", run.folder, "--text", text, "--at", "2024-03-01", *options)[0]["suggested"]

    assert {emoji: first(f"the market today {word}")[0] for emoji, word in CUES.items()} == {
        each: each for each in CUES
    }
    assert first("the market moon", "--no-words") == first("") != first("the market moon")
    assert first("moon 😂") == first("😂")


def test_a_replay_gives_the_rows_that_were_offered_and_sees_no_later_word(command, run, tmp_path):
    typed = {
        "2024-03-01": ("never moon ", "🚀", " hold hold"),
        "2024-03-02": ("", "😭", " moon"),
        "2024-03-03": ("pizza ", "🍕", ""),
    }
    table = tmp_path / "messages.csv"
    table.write_text("user,time,text\n" + "".join(f"a,{day}T12:00,{''.join(parts)}\n" for day, parts in typed.items()))
    offered = [
        command("suggest", run.folder, "--data", table, "--at", f"{day}T12:00", "--text", before)[0]["suggested"]
        for day, (before, *_) in typed.items()
    ]
    assert [line["suggested"] for line in command("suggest", run.folder, "--replay", table)] == offered
    assert offered[0][0] == "🚀"


def test_a_word_offers_the_emoji_that_it_names_unless_people_never_type_those(command, run, tmp_path):
    model = run["words"].stored
    assert model.layer[CENTRED, NAMED] < 0  # on this forum, "moon" is never followed by a moon
    untrained = model.model_copy(update={"weights": bytes(len(model.weights))})
    (tmp_path / FILE_NAME).write_bytes(untrained.encode_file())
    assert "🍕" in command("suggest", tmp_path, "--text", "pizza ", "--at", "2024-03-01")[0]["suggested"]


def test_similar_and_sense_use_the_words_of_a_run(cli, command, run, tmp_path):
    assert command("similar", "🚀", "--run", run.folder, "--words")[0][0]["word"] == "moon"
    assert command("similar", "💙", "--minus", "🚀", "--run", run.folder, "--words")[0][0]["word"] == "ocean"
    assert command("similar", "hold", "--run", run.folder)[0][0]["emoji"] == "💎"
    assert command("sense", "moon 🚀", "--run", run.folder)[0][0]["sense"].startswith("in use: moon")
    assert "has no words from use" in cli("similar", "🚀", "--run", tmp_path, "--words").err
    assert "give emoji alone" in cli("similar", "moon", "--run", run.folder, "--words").err


def test_the_command_reads_words_only_for_a_task_that_needs_them(cli, messages, tmp_path):
    messages.head(12_000).to_parquet(table := tmp_path / "messages.parquet")
    outcome = cli("simulate", "--data", table, "--tasks", "words", "--words", "slang", "--out", tmp_path / "run")
    assert "Slang  " in outcome.out, outcome.err
    assert fm.load(tmp_path / "run").reads_words
    assert "--words is for the task words" in cli("simulate", "--data", table, "--words", "slang").err.replace("`", "")
