"""What the atlas knows of each emoji. Where it knows nothing, the card says so, and why."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.releases import SHARES
from fedmoji.server.atlas.report.co_use import companions, drifted
from fedmoji.server.atlas.report.time import MONTHS
from fedmoji.server.atlas.report.view import ALL, View
from fedmoji.server.atlas.report.whole import Whole
from fedmoji.server.atlas.statistics import Difference, Parts, Telling
from fedmoji.server.report.cards import CardRow, Cards
from fedmoji.server.report.wording import (
    at_most,
    counted,
    decimal,
    hundredths,
    listed,
    ordinal,
    percent,
    points,
    quoted,
    ranked,
    shown,
    significant,
)

Rows = Callable[[str], CardRow | None]  # for an emoji

_MOST_PARTS = 24  # classes or groups in a card
_NAMED = 4
_SHARE = "Share of a person's emoji"
_MEASURES = {
    "used": ("The bars are the share of each class who have typed it.", percent),
    "weighted_use": ("The bars are the share of each class who typed it; who types many kinds counts less.", percent),
    "score": ("The bars are its mean score in each class.", decimal),
}


def cards(atlas: View, files: Mapping[str, bytes]) -> Cards:
    whole, stats = Whole(atlas.stats, files), atlas.stats
    of_classes = {name: stats.emoji_share.get(name, {}) for name in atlas.classes}
    group_bounds = stats.by_group.unlisted_share_at_most if whole.has_group_shares else {}
    makers = [
        _overall(atlas),
        _split(atlas, stats.label, of_classes, stats.unlisted_share_at_most),
        _split(atlas, stats.group, {name: {} for name in group_bounds} | whole.group_shares(), group_bounds),
        _telling(atlas),
        _trend(atlas, whole),
        _companions(atlas),
    ]
    every = dict.fromkeys([*EMOJI, *stats.emoji_share.get(ALL, {})])
    return {emoji: [row for make in makers if (row := make(emoji))] for emoji in every}


def _overall(atlas: View) -> Rows:
    shares, bound = ranked(atlas.overall("emoji_share") or {}), atlas.stats.unlisted_share_at_most.get(ALL)
    places = {emoji: at for at, emoji in enumerate(shares, 1)}
    popular = {each.emoji: each for each in atlas.stats.popular}
    below = "Its share is below the noise" if shares or bound else "Its share is unknown"
    below += f": at most {at_most(bound)}, at 95% confidence." if bound else "."

    def row(emoji: str) -> CardRow:
        if share := shares.get(emoji):
            first = 1 + sum(other.low > share.high for other in shares.values())
            last = len(shares) - sum(other.high < share.low for other in shares.values())
            doubt = f"; the intervals allow {ordinal(first)} to {ordinal(last)}" * (first < last)
            text = f"{ordinal(places[emoji])} of the {len(shares):,} that clear the noise{doubt}."
            return CardRow(_SHARE, text, {"everyone": share})
        if emoji in popular:
            score = shown(popular[emoji].score, significant)
            return CardRow(_SHARE, f"{below} It is shown to be in use all the same, with a score of {score}.")
        return CardRow(_SHARE, f"{below} That is not a zero.")

    return row


def _split(atlas: View, label: str | None, parts: Mapping[str, Parts], bounds: Mapping[str, float]) -> Rows:
    heading = f"Share by {quoted(label or '')}"
    # A class that the run did not ask about has an empty list too, but no bound.
    if not any(name in bounds or any(part.values()) for name, part in parts.items()):
        gaps = [gap for gap in atlas.stats.too_small if gap.what.startswith(SHARES.name) and "time" not in gap.what]
        absent = CardRow(heading, f"Not measured in this run. {gaps[0].remedy if gaps else ''}".strip())
        return lambda emoji: absent if label else None

    @cache
    def below(names: tuple[str, ...]) -> str:
        if len(names) <= _NAMED:
            each = (quoted(name) + (f" (at most {at_most(bounds[name])})" if name in bounds else "") for name in names)
            return f"Below the noise for {listed(each)}."
        known = [bounds[name] for name in names if name in bounds]
        whose = "any" if len(known) == len(names) else f"{len(known):,}"
        most = f", and at most {at_most(max(known))} in {whose} of them" if known else ""
        which = f"{len(names):,} of the" if len(names) < len(parts) else "all"
        return f"Below the noise for {which} {len(parts):,}{most}."

    def row(emoji: str) -> CardRow:
        known = ranked({name: part.get(emoji) for name, part in parts.items()})
        unknown = tuple(name for name in parts if name not in known)
        text = below(unknown) if unknown else ""
        if not known:
            return CardRow(heading, text)
        text += f" The {_MOST_PARTS} highest of {len(known):,} are drawn." * (len(known) > _MOST_PARTS)
        return CardRow(heading, text.strip(), dict(list(known.items())[:_MOST_PARTS]))

    return row


def _telling(atlas: View) -> Rows:
    heading, telling = "Does it tell the classes apart?", atlas.stats.telling
    places = {each.emoji: (at, each) for at, each in enumerate(telling or [], 1)}
    tested: dict[str, list[Difference]] = {}
    for each in atlas.stats.differences.rows if atlas.stats.differences else ():
        if each.statistic == "emoji_share":
            tested.setdefault(each.item, []).append(each)

    def row(emoji: str) -> CardRow | None:
        if len(atlas.classes) < 2:
            return None
        shares = " ".join(_on_shares(tested.get(emoji, [])))
        if emoji not in places:
            verdict = "This run did not look." if telling is None else "It is not in the run's list of telling emoji."
            return CardRow(heading, f"{verdict} {shares}".strip())
        place, found = places[emoji]
        measure = _measure(found)
        meaning, form = _MEASURES[measure] if measure else ("", percent)
        text = f"Yes: it leans to {quoted(found.leans)}, and is {ordinal(place)} of {len(places):,} telling emoji."
        if given := found.class_given_use.get(found.leans):
            text += f" Of its users, {shown(given)} are in that class."
        return CardRow(heading, f"{text} {meaning} {shares}".strip(), getattr(found, measure) if measure else {}, form)

    return row


def _measure(found: Telling) -> str | None:
    return next((name for name in _MEASURES if any(getattr(found, name).values())), None)


def _on_shares(tests: list[Difference]) -> Iterator[str]:
    found = [each for each in tests if each.significant]
    for each in found[:_NAMED]:
        yield "Its share differs: {} minus {} is {}.".format(*map(quoted, each.classes), shown(each.difference, points))
    if tests and not found:
        yield "Its share of a person's emoji was tested too, and shows no difference."


def _trend(atlas: View, whole: Whole) -> Rows:
    heading, periods = "Over time", atlas.stats.periods
    lines, moving, seasonal = whole.time_lines(), whole.moving(), whole.seasonal()
    flat = "No rise, fall or season was found for it." if atlas.stats.trends else "This run did not look for trends."
    flat = flat if whole.has_trends else "It is not among the strongest rises, falls or seasons."
    gap = " A gap is a share below the noise" + ", or outside that period's top emoji" * (not whole.has_time_lines)

    def row(emoji: str) -> CardRow:
        said = []
        if move := moving.get(emoji):
            when = f"in a step at {move.since}" if move.step else "from the first period to the last"
            said.append(f"{'Rising' if move.move.value > 0 else 'Falling'}: {shown(move.move, points)}, {when}.")
        if season := seasonal.get(emoji):
            months = listed(MONTHS[(number - 1) % 12] for number in season.months) if season.months else "its season"
            said.append(f"Seasonal: {shown(season.excess, points)} in {months}.")
        line = {period: lines.get(emoji, {}).get(period) for period in periods}
        if not any(line.values()):
            return CardRow(heading, " ".join(said or [flat]))
        gaps = f"{gap}." * (not all(line.values()))
        return CardRow(heading, " ".join(said or [flat]) + gaps, line, over_time=True)

    return row


def _companions(atlas: View) -> Rows:
    heading, networks = "Companions", atlas.stats.co_use or {}
    linked = companions(networks[ALL]) if ALL in networks else {}
    drifts = {each.emoji: each for each in atlas.stats.drift or []}
    none = "No pair with it is shown to be more frequent than chance." if networks else "This run has no network."

    def row(emoji: str) -> CardRow:
        drift = f" {drifted(drifts[emoji])}" if emoji in drifts else ""
        if emoji not in linked:
            return CardRow(heading, none + drift)
        own = ranked(linked[emoji])
        text = f"{counted(len(own), 'link')}, by pointwise mutual information within messages.{drift}"
        return CardRow(heading, text, own, hundredths)

    return row
