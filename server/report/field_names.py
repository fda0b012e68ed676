"""The keys of result.json in a reader's words."""

from collections.abc import Sequence

_FIELDS = {
    "auc": "AUC",
    "by_activity": "by activity",
    "cells": "cells",
    "class_given_use": "its users in each class",
    "class_share": "the classes' sizes",
    "co_use": "co-use",
    "comparisons": "tests",
    "emoji_message_rate": "messages with an emoji",
    "emoji_per_message": "emoji in a message that has any",
    "emoji_share": "share of a person's emoji",
    "emoji_users": "people who use emoji",
    "estimate": "",
    "evaluators": "held-out phones",
    "excess": "excess in season",
    "frequent_users": "people with emoji in over 5% of their messages",
    "hour": "by hour",
    "information": "mutual information",
    "majority": "majority guess",
    "parts": "",
    "patterns": "how emoji are placed",
    "pmi": "PMI",
    "popular": "emoji in use",
    "population": "with sampling error",
    "rate_cdf": "people at or below a rate",
    "rate_over_time": "messages with an emoji, over time",
    "recent": "recently used row",
    "rows": "",
    "share_over_time": "shares over time",
    "telling": "telling emoji",
    "top_1": "first suggestion right",
    "top_5": "right among five",
    "used": "typed by",
    "weekday": "by weekday",
    "weighted_use": "typed by, weighted",
}
_ITEMS = {
    "all": "everyone",
    "first_20": "a person's first 20 emoji",
    "first_of_message": "the first emoji of a message",
    "in_a_row": "in a row",
}


class Field(str):
    """A key that the code chose. Any other may be a name of the user's, and keeps its spelling."""


def in_words(path: Sequence[str]) -> str:
    words = (
        _FIELDS.get(key, key.replace("_", " ")) if isinstance(key, Field) else _ITEMS.get(key, key) for key in path
    )
    return " · ".join(filter(None, words))
