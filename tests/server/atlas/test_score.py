import pytest

from fedmoji.server.atlas.score import errors
from fedmoji.server.atlas.statistics import Analyses
from fedmoji.simulations.exact import ExactSums
from tests.people import Person, batch_of, phones_of


def scored(typed, rates, shares):
    """`typed` has the class and the messages of each person."""
    people = [Person(str(at), tuple((0, text) for text in texts), side) for at, (side, texts) in enumerate(typed)]

    def figures(values):
        return {name: value and dict.fromkeys(("value", "low", "high"), value) for name, value in values.items()}

    about = {"label": "gender", "group": None, "classes": ["a", "b"], "analyses": [], "too_small": [], "by_group": {}}
    found = Analyses(**about, emoji_message_rate=figures(rates), emoji_share={"all": figures(shares)})
    return errors(found, ExactSums([batch_of(phones_of(people))]))


def test_errors_worked_out_by_hand():
    """The rates are 0.25, 0.5 and 0.25, and the shares 0.625 for 🔥 and 0.375 for 😂."""
    typed = [("a", ["😂😂😂🔥", "x"]), ("b", ["🔥", "x", "x", "x"]), (None, ["x"])]
    rates, shares = {"all": 0.2, "a": 0.55, "b": None}, {"🔥": 0.6, "🎂": 0.1}
    assert scored(typed, rates, shares) == pytest.approx(
        {
            "emoji_message_rate_error": 0.05,
            "emoji_message_rate_published": 1,
            "emoji_share_error": (0.025 + 0.375) / 2,
            "top_emoji_found": 1,
            "emoji_shown": 2,
        }
    )
    assert scored(typed, rates | {"b": 0.1}, shares)["class_rate_error"] == pytest.approx((0.05 + 0.15) / 2)


def test_an_unknown_rate_has_no_error_however_small_the_true_one():
    found = scored([("a", ["🔥", *"x" * 999])], {"all": None}, {})
    assert found == {"emoji_message_rate_published": 0, "emoji_share_error": 1, "top_emoji_found": 0, "emoji_shown": 0}
