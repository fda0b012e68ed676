import pytest

from fedmoji.server.settings import Settings
from fedmoji.simulations.populations import Table
from fedmoji.simulations.tradeoff.statistics import Truth


def figure(value):
    return {"value": value, "low": value, "high": value}


def test_errors_worked_out_by_hand(tmp_path):
    rows = ["ann,a,😂😂😂🔥", "ann,a,x", "bob,b,🔥", "bob,b,x", "bob,b,x", "bob,b,x", "cy,,x"]
    (path := tmp_path / "messages.csv").write_text(
        "\n".join(["time,user,side,text", *(f"2024-01-01,{row}" for row in rows)]), encoding="utf-8"
    )
    settings = Settings.of(label="side", classes="a,b")
    truth = Truth.of([Table(path).read(settings)[0]], settings)
    assert truth == Truth({"all": 0.25, "a": 0.5, "b": 0.25}, {"🔥": 0.625, "😂": 0.375})

    published = {
        "emoji_message_rate": {"all": figure(0.2), "a": figure(0.55), "b": None},
        "emoji_share": {"all": {"🔥": figure(0.6), "🎂": figure(0.1)}},
    }
    assert truth.errors(published) == pytest.approx(
        {
            "emoji_message_rate_error": 0.05,
            "emoji_message_rate_published": 1,
            "emoji_share_error": (0.025 + 0.375) / 2,
            "top_emoji_found": 1,
            "emoji_shown": 2,
        }
    )
    published["emoji_message_rate"]["b"] = figure(0.1)
    assert truth.errors(published)["class_rate_error"] == pytest.approx((0.05 + 0.15) / 2)


def test_an_unknown_rate_has_no_error_however_small_the_true_one():
    errors = Truth({"all": 0.001}, {"🔥": 1.0}).errors({"emoji_message_rate": {"all": None}, "emoji_share": {}})
    assert errors == {"emoji_message_rate_published": 0, "emoji_share_error": 1, "top_emoji_found": 0, "emoji_shown": 0}
