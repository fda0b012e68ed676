"""One person's own figures beside the statistics."""

from collections.abc import Callable, Iterator

from fedmoji.common import lexicon
from fedmoji.common.history import History
from fedmoji.common.queries.atlas import MOST_PER_MESSAGE, SENTIMENTS
from fedmoji.common.vocabulary import INDEX
from fedmoji.server.atlas.statistics import Analyses
from fedmoji.server.findings import Figure
from fedmoji.server.report.blocks import Block, figure, table
from fedmoji.server.report.wording import Form, hundredths, percent, ranked, shown

_TOP, _CLASSES = 10, 4
_KINDS = dict(zip(SENTIMENTS, (lexicon.POSITIVE, lexicon.NEGATIVE, lexicon.FACE, lexicon.HEART), strict=True))


def beside(stats: Analyses, history: History) -> list[Block]:
    whom, typed = list(stats.emoji_message_rate)[: 1 + _CLASSES] or ["all"], int(history.lengths.sum())
    head = ["You", *("Everyone" if who == "all" else who for who in whom)]

    def row(name: str, own: float | None, of: Callable[[str], Figure], form: Form = percent) -> list[str]:
        return [name, "none" if own is None else form(own), *(shown(of(who), form) for who in whom)]

    def habits() -> Iterator[list[str]]:
        rate = len(history.lengths) / history.messages if history.messages else None
        yield row("Messages with an emoji", rate, stats.emoji_message_rate.get)
        if stats.emoji_per_message:
            length = min(float(history.lengths.mean()), MOST_PER_MESSAGE) if typed else None
            yield row("Emoji in such a message", length, stats.emoji_per_message.get, hundredths)
        for kind, among in _KINDS.items() if stats.sentiment else ():
            own = (
                sum(count for emoji, count in history.counts.items() if among[INDEX[emoji]]) / typed if typed else None
            )
            yield row(f"Emoji that are {kind}", own, {who: each.get(kind) for who, each in stats.sentiment.items()}.get)

    theirs = list(ranked(stats.emoji_share.get("all", {})))[:_TOP]
    shares = [
        row(
            emoji,
            history.counts[emoji] / typed if typed else None,
            {who: each.get(emoji) for who, each in stats.emoji_share.items()}.get,
        )
        for emoji in dict.fromkeys([*(emoji for emoji, _ in history.counts.most_common(_TOP)), *theirs])
    ]
    caption = (
        "The share of all emoji typed: your favourites, then the group's. Unknown means too rare to clear the noise."
    )
    return [
        figure("How you use emoji", table(["", *head], list(habits())), "The group's figures are means over people."),
        figure("Which emoji", table(["Emoji", *head], shares), caption) if shares else "",
    ]
