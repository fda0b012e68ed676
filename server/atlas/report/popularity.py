"""How many people use emoji, how often, and in what patterns."""

from fedmoji.server.atlas.report.view import View
from fedmoji.server.report.blocks import Block, beside, figure, folded, table
from fedmoji.server.report.charts import bars, cdfs
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import hundredths, on_the_order, percent, ranked, shown

_PATTERNS = {
    "only": "emoji only",
    "single": "one emoji in text",
    "apart": "several, apart",
    "in_a_row": "several in a row",
    "repeated": "the same, repeated",
}
_MOST_GROUPS = 16
_FEWEST_POINTS = 3  # two say no more than the shares of users and of frequent users


def section(atlas: View) -> Section:
    charts = beside(
        atlas.compared("emoji_message_rate", "Messages with an emoji", "A mean over people: each counts once."),
        atlas.compared("emoji_users", "People who use emoji"),
        atlas.compared("frequent_users", "People with emoji in over 5% of their messages"),
        atlas.compared("emoji_per_message", "Emoji in a message that has any", form=hundredths),
        _distribution(atlas),
        atlas.itemised("patterns", _PATTERNS, "How emoji are placed", "Shares of a person's messages with an emoji."),
    )
    return Section("popularity", "Popularity", _lead(atlas), [charts, *_groups(atlas)])


def _lead(atlas: View) -> str:
    rate, users = atlas.overall("emoji_message_rate"), atlas.overall("emoji_users")
    if users and rate:
        return f"{shown(users)} of people use emoji, and the average person puts one in {shown(rate)} of messages."
    if rate:
        return f"The average person puts an emoji in {shown(rate)} of their messages."
    return f"{shown(users)} of people use emoji." if users else "The noise hides how often emoji are used."


def _distribution(atlas: View) -> Block:
    series = atlas.series("rate_cdf")
    if all(len(ranked(part)) < _FEWEST_POINTS for part in series.values()):
        return ""
    curves = {name: {float(rate): share for rate, share in part.items()} for name, part in series.items()}
    return figure(
        "How the rate is spread over people",
        cdfs(curves, x_label="Share of a person's messages with an emoji"),
        "A lower curve means more use of emoji. Only the marked points were measured.",
    )


def _groups(atlas: View) -> list[Block]:
    rates = ranked(atlas.by_group("emoji_message_rate"))
    if not rates:
        return []
    groups = atlas.stats.by_group.emoji_message_rate
    unknown = len(groups) - len(rates)
    caption = f"The {_MOST_GROUPS} highest are drawn. " * (len(rates) > _MOST_GROUPS)
    caption += f"Unknown for {unknown:,} of the {len(groups):,} groups." * (unknown > 0)
    caption = caption.strip() + on_the_order(list(rates.values())[:_MOST_GROUPS])
    chart = bars(dict(list(rates.items())[:_MOST_GROUPS]), colour=2)
    columns = {
        head: (parts, form)
        for head, statistic, form in (
            ("Messages with an emoji", "emoji_message_rate", percent),
            ("Use emoji", "emoji_users", percent),
            ("In over 5%", "frequent_users", percent),
            ("Emoji a message", "emoji_per_message", hundredths),
        )
        if (parts := atlas.by_group(statistic))
    }
    rows = [[name, *(shown(parts.get(name), form) for parts, form in columns.values())] for name in groups]
    return [
        figure(f"Messages with an emoji, by {atlas.group}", chart, caption),
        folded(f"Popularity by {atlas.group}, as a table", table(["Group", *columns], rows)),
    ]
