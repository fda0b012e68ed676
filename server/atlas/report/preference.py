"""Which emoji are used most, and which tell the classes apart."""

from fedmoji.server.atlas.report.view import ALL, ByWho, View
from fedmoji.server.estimates import Estimate
from fedmoji.server.report.blocks import Block, beside, emoji_lists, figure, folded, table, terms
from fedmoji.server.report.charts import bars, paired_bars
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import (
    at_most,
    counted,
    decimal,
    foremost,
    listed,
    on_the_lists,
    on_the_order,
    percent,
    quoted,
    ranked,
    shown,
    significant,
    together,
)

_TOP = 10
_OPEN_LISTS = 12
_LEADING = 6  # of the telling emoji, which the lead may call the most telling


def section(atlas: View) -> Section:
    shares = ranked(atlas.overall("emoji_share") or {})
    if not (shares or atlas.stats.popular or atlas.stats.telling):
        return Section("preference", "Preference", "No emoji's share clears the noise, so none is ranked.")
    blocks = [
        beside(_top(atlas, shares), _popular(atlas), _telling(atlas)),
        _leanings(atlas),
        _lists("Each class's favourites", atlas.by_class("emoji_share")),
        _lists(f"Favourites by {atlas.group}", atlas.by_group("emoji_share")),
        _all_shares(atlas, shares),
        _all_popular(atlas),
        _information(atlas),
    ]
    return Section("preference", "Preference", _lead(atlas, shares), blocks)


def _top(atlas: View, shares: dict[str, Estimate]) -> Block:
    if not shares:
        return ""
    bound = atlas.stats.unlisted_share_at_most.get(ALL)
    rest = f", and no other is above {at_most(bound)}" if bound else ""
    return figure(
        "The most used emoji",
        bars(dict(list(shares.items())[:_TOP])),
        f"The share of a person's emoji, as a mean over people. {len(shares):,} clear the noise{rest}."
        + on_the_order(list(shares.values())[:_TOP]),
    )


def _popular(atlas: View) -> Block:
    if not (popular := atlas.stats.popular):
        return ""
    return figure(
        "The emoji in use",
        bars({each.emoji: each.score for each in popular[:_TOP]}, decimal),
        f"{len(popular):,} are shown to be in use. The score is a mean over people, in which typing an emoji at all "
        f"counts for nearly as much as typing it often.{atlas.false_discoveries}"
        + on_the_order(each.score for each in popular[:_TOP]),
    )


def _all_popular(atlas: View) -> Block:
    rows = [[each.emoji, shown(each.score, significant), shown(each.share)] for each in atlas.stats.popular]
    summary = f"The {len(rows):,} emoji in use, with their scores and shares"
    return folded(summary, table(["Emoji", "Score", "Share"], rows)) if rows else ""


def _lead(atlas: View, shares: dict[str, Estimate]) -> str:
    first, *others = list(shares)[:4] or [""]
    if not shares:
        in_use = [each.emoji for each in atlas.stats.popular[:4]]
        lead = f"Among the emoji in use are {together(in_use)}." if in_use else "No emoji's share clears the noise."
    elif not others:
        lead = f"Only {first} clears the noise, at {shown(shares[first])} of a person's emoji."
    elif foremost(shares):
        lead = f"{first} is the most used, at {shown(shares[first])} of a person's emoji"
        lead += f", ahead of {together(others)}." if len(others) > 1 else "."
    else:
        lead = f"Among the most used are {together([first, *others])}; the noise leaves their order open."
    if telling := atlas.stats.telling:
        leading: dict[str, list[str]] = {}
        for each in telling[:_LEADING]:
            leading.setdefault(each.leans, []).append(each.emoji)
        signs = listed(f"{together(emoji)} for {quoted(name)}" for name, emoji in leading.items())
        if telling[_LEADING:]:
            lead += f" Of {len(telling):,} emoji listed as telling, the most telling by the estimates are {signs}."
        else:
            lead += f" Telling the classes apart: {signs}."
    elif atlas.stats.telling is not None:
        lead += " No emoji is seen to tell the classes apart by more than noise and chance."
    return lead


def _leanings(atlas: View) -> Block:
    if not (leanings := atlas.stats.leanings):
        return ""
    lists = {name: " ".join(emoji) for name, emoji in leanings.items()}
    caption = (
        "Each stands with the class in which more people type it, the clearest first; the order within a class is "
        f"noisy.{atlas.false_discoveries}"
    )
    if atlas.stats.differences:
        caption += (
            " “Differences” asks another thing, and of a few emoji only: how large a share of a person's emoji it is."
        )
    return figure(f"The {sum(map(len, leanings.values())):,} telling emoji", terms(lists), caption)


def _telling(atlas: View) -> Block:
    telling = [each for each in atlas.stats.telling or [] if each.class_given_use.get(each.leans)][:_TOP]
    if not telling:
        return _weighted(atlas)
    rows = {each.emoji: {each.leans: each.class_given_use[each.leans]} for each in telling}
    base = ranked(atlas.stats.class_share)
    leaning = dict.fromkeys(each.leans for each in telling)
    rates = [f"{quoted(name)} is {percent(base[name].value)}" for name in leaning if base.get(name)]
    return figure(
        "The most telling emoji",
        paired_bars(rows, most=1, order=atlas.classes),
        "Ranked by mutual information with the label. A bar is the share of the emoji's users who are in the class "
        "that it points to."
        + (f" Of everyone, {listed(rates)}." if rates else "")
        + on_the_order(each.information for each in telling),
    )


def _weighted(atlas: View) -> Block:
    """Where the cohort was too small to measure them exactly."""
    rows = {each.emoji: each.weighted_use or each.score for each in (atlas.stats.telling or [])[:_TOP]}
    if not any(any(parts.values()) for parts in rows.values()):
        return ""
    if any(each.score for each in atlas.stats.telling or []):
        caption, form = "A bar is the emoji's mean score in that class.", decimal
    else:
        caption, form = (
            "A bar is the share of the class who typed it. Those who type many kinds count for less.",
            percent,
        )
    caption += " The order is that of the evidence, and noise can change it."
    return figure("The most telling emoji", paired_bars(rows, form, order=atlas.classes), caption)


def _information(atlas: View) -> Block:
    rows = [
        [each.emoji, shown(each.information, significant), each.leans, shown(each.class_given_use.get(each.leans))]
        for each in atlas.stats.telling or []
        if each.information
    ]
    head = ["Emoji", "Information (nats)", "Points to", "Its users in that class"]
    return folded("Mutual information of the telling emoji", table(head, rows)) if rows else ""


def _lists(title: str, parts: ByWho) -> Block:
    if not parts:
        return ""
    chart = figure(title, emoji_lists(parts, _TOP), f"Only emoji that clear the noise.{on_the_lists(parts, _TOP)}")
    return chart if len(parts) <= _OPEN_LISTS else folded(f"{title}: {counted(len(parts), 'list')}", chart)


def _all_shares(atlas: View, shares: dict[str, Estimate]) -> Block:
    columns = {ALL: shares} | atlas.series("emoji_share")
    rows = [[emoji, *(shown(part.get(emoji)) for part in columns.values())] for emoji in shares]
    return (
        folded(f"The shares of {len(rows):,} emoji, with intervals", table(["Emoji", *columns], rows)) if rows else ""
    )
