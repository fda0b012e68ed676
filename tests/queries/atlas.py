from fedmoji.common.queries import atlas
from fedmoji.common.vocabulary import INDEX

_EMOJI = tuple(sorted(INDEX[emoji] for emoji in ("😂", "❤️", "😭", "🎉", "🎂", "⚽")))
_EDGES = (0, 660, 661, 662, 666, 672, atlas.MONTHS)
_CLASSES = {"label": "gender", "classes": ("female", "male")}
_SPLIT = {**_CLASSES, "group": "language", "groups": ("en", "es"), "class_part": 0.5, "group_part": 0.3}

_QUERIES = [
    atlas.Rate(),
    atlas.Rate(**_SPLIT),
    atlas.CappedRate(centre=0.075, count_weight=0.2, **_SPLIT),
    atlas.CappedRate(centre=0.25, count_weight=0.7),
    atlas.CappedRate(centre=0, count_weight=0.01),
    atlas.UsedBeyond(emoji=_EMOJI, expected=(0, 1, 0.5, 0.1, 0.9, 0), **_SPLIT),
    atlas.RootsOverTime(edges=_EDGES, emoji=_EMOJI),
    atlas.RateAbove(thresholds=(0, 0.05, 0.5), **_SPLIT),
    atlas.Habits(**_SPLIT),
    atlas.Sentiment(**_SPLIT),
    atlas.EverUsed(emoji=_EMOJI, **_CLASSES, class_part=1),
    atlas.EmojiShares(**_SPLIT),
    atlas.EmojiShares(emoji=_EMOJI),
    atlas.RateOverTime(edges=_EDGES, **_SPLIT),
    atlas.SharesOverTime(edges=_EDGES),
    atlas.SharesOverTime(edges=_EDGES[1:-1], emoji=_EMOJI, **_SPLIT),
    atlas.Weekdays(**_SPLIT),
    atlas.Hours(**_SPLIT),
    atlas.Presence(edges=_EDGES),
    atlas.Pairs(emoji=_EMOJI, **_SPLIT),
    atlas.Pairs(emoji=_EMOJI[:1], by_season=True),
    atlas.Pairs(emoji=_EMOJI, by_season=True),
]

EXAMPLES = [query.model_copy(update={"clip_norm": query.bound}) for query in _QUERIES]
