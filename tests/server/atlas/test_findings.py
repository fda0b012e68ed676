"""What was planted comes back, on few phones with little noise. benchmarks/atlas_findings.py has the study's size."""

import csv
import io
from dataclasses import replace

import pytest

import fedmoji as fm
from benchmarks.atlas_trials import TrialSums, batches_of, run_alone, study_of
from fedmoji.client.phones import Attribute
from fedmoji.common.vectors import SEASONS
from fedmoji.simulations import synthetic
from fedmoji.simulations.exact import ExactSums
from tests.server.atlas.conftest import GENDER

COMMUNITY_OF = {emoji: name for name, members in synthetic.COMMUNITIES.items() for emoji in members}


@pytest.fixture(scope="module")
def findings():
    sums = TrialSums(batches_of(synthetic.batches(14_000)))
    return run_alone(fm.Atlas(GENDER), study_of(sums, period=synthetic.PERIOD), rho=10)


def test_the_large_differences_and_the_telling_emoji(findings):
    rows = {(row.statistic, row.item): row for row in findings.differences.rows}
    assert rows["frequent_users", ""].difference.low > 0
    assert rows["emoji_share", "😂"].difference.low > 0
    assert len({each.emoji for each in findings.telling[:10]} & set(synthetic.TELLING)) >= 6
    leans = {each.emoji: each.leans for each in findings.telling}
    assert (leans["👭"], leans["⚽"]) == ("female", "male")


def test_no_emoji_leans_to_a_small_class_of_people_picked_at_random():
    (batch,) = batches_of(synthetic.batches(8000))
    names, codes = (*synthetic.CLASSES, "random"), batch.among("gender", synthetic.CLASSES)
    codes[::60] = 2
    sums = TrialSums([replace(batch, labels={"gender": Attribute(names, codes)})])
    telling = run_alone(fm.Atlas(fm.Label("gender", names), analyses="preference"), study_of(sums), rho=0.3).telling
    assert len(telling) > 10
    assert "random" not in {each.leans for each in telling}


def test_vectors_from_use_have_no_neighbours_made_of_noise():
    batches = batches_of(synthetic.batches(8000))
    atlas = fm.Atlas(analyses="co-use")
    private, exact = (run_alone(atlas, study_of(sums(batches)), rho=0.3).embedding() for sums in (TrialSums, ExactSums))
    near = [(a, b) for a in private.emoji for b, cosine in private.nearest_to(a, 5) if cosine > 0.1]
    near = [(a, b) for a, b in near if a in exact and b in exact]
    related = [dict(exact.nearest_to(a, len(exact.emoji)))[b] > 0.05 for a, b in near]
    assert sum(related) > 0.97 * len(near) > 100


def test_linked_emoji_are_of_one_planted_community(findings):
    for network in findings.co_use.values():
        pairs = [(link.a, link.b) for link in network.links if {link.a, link.b} <= COMMUNITY_OF.keys()]
        assert sum(COMMUNITY_OF[first] == COMMUNITY_OF[second] for first, second in pairs) > 0.9 * len(pairs) > 100
        (hearts,) = (members for members in network.communities if "💙" in members)
        assert {"💜", "💚"} <= set(hearts)
        assert "😭" not in hearts


def test_seasons_and_trends(findings):
    trends = findings.trends
    seasonal = {each.emoji: tuple(each.months) for each in trends.seasonal}
    assert set(seasonal.values()) >= set(synthetic.SEASONAL.values())
    assert set(seasonal) <= set(synthetic.SEASONAL)
    assert {each.emoji for each in trends.rising} == set(synthetic.RISING)
    assert {each.emoji for each in trends.falling} == set(synthetic.FALLING)


def test_vectors_from_use_put_a_community_together(findings):
    overall = findings.embedding()
    planted = [emoji for emoji in overall.emoji if emoji in COMMUNITY_OF]
    alike = [COMMUNITY_OF.get(overall.nearest_to(emoji, 1)[0][0]) == COMMUNITY_OF[emoji] for emoji in planted]
    assert sum(alike) > 0.9 * len(alike) > 80
    assert {season: len(findings.embedding(season).emoji) for season in SEASONS}.items() <= findings.vectors.items()
    assert "🎃" in findings.embedding("autumn")
    assert "🎃" not in findings.embedding("spring")


def test_only_emoji_with_a_season_drift(findings):
    drifting = {each.emoji for each in findings.drift}
    assert drifting & set(synthetic.DRIFTING)
    assert drifting.isdisjoint({"😂", "🎶", "❤️"})


def test_congress_by_party_says_what_it_is_too_small_for(cli, shared_data, tmp_path):
    folder, out = shared_data / "congress", tmp_path / "run"
    data = ["--data", folder / "messages.parquet", "--users", folder / "users.csv", "--label", "party"]
    outcome = cli("simulate", *data, "--seed", 1, "--out", out)
    assert outcome.status == 0, outcome.err
    stats = fm.load(out)["stats"]
    assert "too small at this ε for: " in outcome.out
    assert {"co-use", "time"} <= {each.analysis for each in stats.too_small}
    assert 3 <= len(stats.emoji_share["all"]) <= 12
    assert {"⬇️", "🇺🇸", "✅"} <= set(stats.emoji_share["all"])
    rows = list(csv.DictReader(io.StringIO((out / "stats" / "emoji_share.csv").read_text("utf-8-sig"))))
    assert [row["emoji"] for row in rows if row["by"] == "all"] == list(stats.emoji_share["all"])
