"""Emoji over the months, the week and the day."""

from fedmoji.server.atlas.report.view import ByWho, View
from fedmoji.server.atlas.statistics import Trends
from fedmoji.server.report.blocks import Block, beside, calendar, emoji_lists, figure, folded, table
from fedmoji.server.report.charts import bars, timeline
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import UNKNOWN, foremost, listed, on_the_lists, points, ranked, together

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_VERBS = {"rising": "rise", "falling": "fall", "seasonal": "follow the seasons"}
_FEW = 4
_TOP = 8
_GROUPS = 12
_OPEN_PERIODS = 12
_OF_EMOJI = "Share of a person's emoji"


def section(atlas: View) -> Section:
    blocks = [
        beside(
            _rate("Messages with an emoji", atlas.series("rate_over_time"), atlas),
            _seasons(atlas),
            *_movers(atlas),
            _cycle(atlas, "weekday", "By weekday"),
            _cycle(atlas, "hour", "By hour, on the writer's clock"),
        ),
        _favourites(atlas),
        _rates_by_group(atlas),
        _favourites_of(atlas, "class", atlas.by_class("share_over_time")),
        _favourites_of(atlas, atlas.group, atlas.by_group("share_over_time")),
    ]
    return Section("time", "Time", _lead(atlas, any(blocks)), blocks)


def _trends(atlas: View) -> Trends:
    return atlas.stats.trends or Trends(rising=[], falling=[], seasonal=[])


def _lead(atlas: View, drawn: bool) -> str:
    moving = [
        f"{together(found[:_FEW])} {'are' if found[1:] else 'is'} {kind}"
        for kind, found in _trends(atlas).emoji.items()
        if found
    ]
    claims = [f"{listed(moving)}."] if moving else []
    unseen = [_VERBS[kind] for kind, found in _trends(atlas).emoji.items() if not found]
    if unseen and atlas.stats.trends:
        claims.append(f"No emoji is seen to {listed(unseen, 'or')} by more than the noise.")
    peaks = [f"on {day}s"] if (day := foremost(atlas.overall("weekday") or {})) else []
    if hours := foremost(atlas.overall("hour") or {}):
        peaks.append("from {}:00 to {}:00".format(*hours.split("-")))
    if peaks:
        claims.append(f"Messages with emoji are most frequent {listed(peaks)}.")
    if not claims:
        return "No trend, day or hour stands out from the noise." if drawn else "Nothing is known of time at this ε."
    return " ".join(claims)


def _rate(title: str, series: ByWho, atlas: View) -> Block:
    if not series:
        return ""
    periods = atlas.stats.periods
    return figure(title, timeline({name: {at: part.get(at) for at in periods} for name, part in series.items()}))


def _seasons(atlas: View) -> Block:
    seasonal = _trends(atlas).seasonal
    months = {
        name: [each.emoji for each in seasonal if number in each.months][:_TOP] for number, name in enumerate(MONTHS, 1)
    }
    caption = f"The months in which an emoji's share stands out, the strongest first, and {_TOP} at most."
    caption += atlas.false_discoveries
    return figure("Seasonal emoji", calendar(months), caption) if seasonal else ""


def _movers(atlas: View) -> list[Block]:
    rising, falling = _trends(atlas).rising, _trends(atlas).falling
    if not rising and not falling:
        return []
    changes = figure(
        "Rising and falling emoji",
        bars({each.emoji: each.move for each in rising[:_FEW] + falling[:_FEW][::-1]}, points, colour=4),
        "The change in an emoji's share from the first period to the last, in percentage points, along a fitted "
        "straight line or step."
        + f" At most {_FEW} of each kind are drawn." * bool(rising[_FEW:] or falling[_FEW:])
        + atlas.false_discoveries,
    )
    shares = atlas.overall("share_over_time") or {}
    series = {
        each.emoji: {at: shares.get(at, {}).get(each.emoji) for at in atlas.stats.periods}
        for each in rising[:2] + falling[:2]
    }
    if not (known := {emoji: line for emoji, line in series.items() if ranked(line)}):
        return [changes]
    caption = "A gap in a line is a share too small to clear the noise, not a zero."
    return [changes, figure("The strongest of them", timeline(known, y_label=_OF_EMOJI), caption)]


def _cycle(atlas: View, statistic: str, title: str) -> Block:
    series = {
        name: {moment[:3] if statistic == "weekday" else moment: share for moment, share in part.items()}
        for name, part in atlas.series(statistic).items()
    }
    return figure(title, timeline(series, y_label=f"{_OF_EMOJI} messages")) if series else ""


def _favourites(atlas: View) -> Block:
    shares = atlas.overall("share_over_time") or {}
    if not (lists := emoji_lists(shares, _TOP)):
        return ""
    title = "The top emoji, period by period"
    chart = figure(title, lists, f"Only emoji that clear the noise.{on_the_lists(shares, _TOP)}")
    return chart if len(shares) <= _OPEN_PERIODS else folded(title, chart)


def _favourites_of(atlas: View, kind: str, parts: ByWho) -> Block:
    if not parts:
        return ""
    shown = dict(list(parts.items())[:_GROUPS])
    rows = [
        [at, *(together(list(ranked(part.get(at, {})))[:3]) or UNKNOWN for part in shown.values())]
        for at in atlas.stats.periods
    ]
    order = on_the_lists({f"{name} {at}": each for name, part in shown.items() for at, each in part.items()}, 3)
    return folded(
        f"The top emoji over time, by {kind}", table(["Period", *shown], rows), (_rest(parts) + order).strip()
    )


def _rates_by_group(atlas: View) -> Block:
    if not (rates := atlas.by_group("rate_over_time")):
        return ""
    charts = (_rate(name, {name: part}, atlas) for name, part in list(rates.items())[:_GROUPS])
    return folded(f"Messages with an emoji over time, by {atlas.group}", beside(*charts), _rest(rates))


def _rest(parts: ByWho) -> str:
    return f"These are {_GROUPS} of {len(parts):,}; the CSV tables have all." * (len(parts) > _GROUPS)
