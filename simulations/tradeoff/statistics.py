"""How far a run's statistics are from those of the same phones, computed straight from their histories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fedmoji.client.phones import Phones
from fedmoji.common.names import fold
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.estimates import Estimate
from fedmoji.server.settings import Settings
from fedmoji.server.study import Json, key_of

TOP = 10


@dataclass(frozen=True)
class Truth:
    rates: Mapping[str, float]  # of emoji messages, for "all" and each class that has a message
    top: Mapping[str, float]  # the shares of the most used emoji

    @classmethod
    def of(cls, phones: Sequence[Phones], settings: Settings) -> Self:
        messages = np.concatenate([part.histories.messages for part in phones])
        rate = np.concatenate([part.histories.emoji_messages for part in phones]) / np.maximum(messages, 1)
        members = {"all": messages > 0}
        if settings.label and settings.classes:
            label = np.concatenate([part.shared[fold(settings.label)].among(settings.classes) for part in phones])
            members |= {key_of(name): (messages > 0) & (label == own) for own, name in enumerate(settings.classes)}

        shares, users = np.zeros(len(EMOJI)), 0
        for part in phones:
            typed = part.histories.emoji_counts.sum(axis=1)
            shares += (1 / np.maximum(typed, 1)) @ part.histories.emoji_counts
            users += int(np.count_nonzero(typed))
        top = np.argsort(-shares, kind="stable")[:TOP]
        return cls(
            {who: float(rate[among].mean()) for who, among in members.items() if among.any()},
            {EMOJI[emoji]: float(shares[emoji] / users) for emoji in top if shares[emoji]},
        )

    def errors(self, stats: Json) -> dict[str, float]:
        """A rate that the run leaves unknown has no error. A top emoji that it leaves out costs its whole share."""
        if not self.top:
            return {}
        published = {who: rate["value"] for who, rate in stats["emoji_message_rate"].items() if rate}
        rates = {who: abs(published[who] - rate) for who, rate in self.rates.items() if who in published}
        classes = self.rates.keys() - {"all"}
        shown = {emoji: share for emoji, share in stats["emoji_share"].get("all", {}).items() if share}
        errors = {
            "emoji_message_rate_error": [error for who, error in rates.items() if who == "all"],
            "class_rate_error": [rates[who] for who in sorted(classes)] if classes <= rates.keys() else [],
            "emoji_share_error": [abs(_value(shown.get(emoji)) - share) for emoji, share in self.top.items()],
        }
        ranked = sorted(shown, key=lambda emoji: -shown[emoji]["value"])[:TOP]
        return {name: float(np.mean(each)) for name, each in errors.items() if each} | {
            "emoji_message_rate_published": float("all" in rates),
            "top_emoji_found": len(self.top.keys() & set(ranked)),
            "emoji_shown": len(shown),
        }


def _value(estimate: Estimate | None) -> float:
    return estimate["value"] if estimate else 0.0
