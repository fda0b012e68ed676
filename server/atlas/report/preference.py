"""Which emoji are used most, and which tell the classes apart."""

from fedmoji.server.atlas.report.view import ALL, ByWho, View
from fedmoji.server.estimates import Estimate
from fedmoji.server.report.blocks import Block, beside, emoji_lists, figure, folded, table
from fedmoji.server.report.charts import bars, paired_bars
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import (
    counted,
    foremost,
    listed,
    percent,
    quoted,
    ranked,
    shown,
    significant,
    together,
)

_TOP = 10
_LISTED = 100
_OPEN_LISTS = 12
_ORDER = "Where intervals overlap, the order is uncertain."


def section(atlas: View) -> Section:
    shares = ranked(atlas.overall("emoji_share") or {})
    if not shares:
        return Section("preference", "Preference", "No emoji's share clears the noise, so none is ranked.")
    top = figure(
        "The most used emoji",
        bars(dict(list(shares.items())[:_TOP])),
        f"The share of a person's emoji, as a mean over people. {len(shares):,} clear the noise. {_ORDER}",
    )
    blocks = [
        beside(top, _telling(atlas)),
        _lists("Each class's favourites", atlas.by_class("emoji_share")),
        _lists(f"Favourites by {atlas.group}", atlas.by_group("emoji_share")),
        _all_shares(atlas, shares),
        _information(atlas),
    ]
    return Section("preference", "Preference", _lead(atlas, shares), blocks)


def _lead(atlas: View, shares: dict[str, Estimate]) -> str:
    first, *others = list(shares)[:4]
    if not others:
        lead = f"Only {first} clears the noise, at {shown(shares[first])} of a person's emoji."
    elif foremost(shares):
        lead = f"{first} is the most used, at {shown(shares[first])} of a person's emoji"
        lead += f", ahead of {together(others)}." if len(others) > 1 else "."
    else:
        lead = f"Among the most used are {together([first, *others])}; the noise leaves their order open."
    leanings: dict[str, list[str]] = {}
    for each in atlas.stats.telling or []:
        leanings.setdefault(each.leans, []).append(each.emoji)
    if leanings:
        signs = (f"{together(emoji[:3])} for {quoted(name)}" for name, emoji in list(leanings.items())[:3])
        lead += f" Among the most telling are {listed(signs)}."
    elif atlas.stats.telling is not None:
        lead += " No emoji is seen to tell the classes apart by more than noise and chance."
    return lead


def _telling(atlas: View) -> Block:
    telling = (atlas.stats.telling or [])[:_TOP]
    if not telling:
        return ""
    rows = {each.emoji: {each.leans: each.class_given_use[each.leans]} for each in telling}
    base = ranked(atlas.stats.class_share)
    leaning = dict.fromkeys(each.leans for each in telling)
    rates = [f"{quoted(name)} is {percent(base[name].value)}" for name in leaning if base.get(name)]
    return figure(
        "The most telling emoji",
        paired_bars(rows, most=1, order=atlas.classes),
        "Ranked by mutual information with the label. A bar is the share of the emoji's users who are in the class "
        "that it points to." + (f" Of everyone, {listed(rates)}." if rates else ""),
    )


def _information(atlas: View) -> Block:
    rows = [
        [
            each.emoji,
            shown(each.information, significant),
            each.leans,
            shown(each.class_given_use[each.leans]),
        ]
        for each in (atlas.stats.telling or [])[:_LISTED]
    ]
    head = ["Emoji", "Information (nats)", "Points to", "Its users in that class"]
    return folded("Mutual information of the telling emoji", table(head, rows)) if rows else ""


def _lists(title: str, parts: ByWho) -> Block:
    if not parts:
        return ""
    chart = figure(title, emoji_lists(parts, _TOP), f"Only emoji that clear the noise. {_ORDER}")
    return chart if len(parts) <= _OPEN_LISTS else folded(f"{title}: {counted(len(parts), 'list')}", chart)


def _all_shares(atlas: View, shares: dict[str, Estimate]) -> Block:
    columns = {ALL: shares} | atlas.series("emoji_share")
    rows = [[emoji, *(shown(part.get(emoji)) for part in columns.values())] for emoji in list(shares)[:_LISTED]]
    return folded(f"The shares of the top {len(rows)}, with intervals", table(["Emoji", *columns], rows))
