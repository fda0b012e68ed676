"""The words' part of the terminal's summary and of the report."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fedmoji.server.findings import Figure, Line
from fedmoji.server.report.blocks import Block, beside, figure, folded, table
from fedmoji.server.report.cards import CardRow, Cards
from fedmoji.server.report.charts import timeline
from fedmoji.server.report.omissions import MORE
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import counted, hundredths, listed, percent, points, quoted, shown
from fedmoji.server.suggest.report import charts
from fedmoji.server.words.evaluation import TextToEmoji
from fedmoji.server.words.nearest import Near
from fedmoji.server.words.slang import OverTime, Series

if TYPE_CHECKING:
    from fedmoji.server.words.result import WordsResult

_SAID = 3
_PLAIN = "without words"
_SLANG = "xoxo, omg, muah, babe, bae, lol, haha and hehe, with any letter or syllable repeated"


def summary(words: "WordsResult") -> Iterator[Line]:
    if model := words.text_to_emoji:
        yield "After words", f"top 1 {shown(model.top_1)}; top 5 {shown(model.top_5)}"
        plain = model.without_words
        yield "", f"without them: top 1 {shown(plain.top_1)}; top 5 {shown(plain.top_5)}"
        yield from [("", f"macro-F1 {shown(model.macro_f1, hundredths)}")] * bool(model.macro_f1)
    if words.nearest is not None:
        found = [f"{emoji} {_some(own)}" for emoji, own in words.nearest.items() if own]
        more = f"; and for {len(found) - 2 * _SAID:,} more emoji" * (len(found) > 2 * _SAID)
        yield "Near words", "; ".join(found[: 2 * _SAID]) + more or "none clears the noise"
    if words.slang_rate:
        rate = words.slang_rate["all"]
        against = f"; correlation with emoji {shown(words.slang.all.correlation, hundredths)}" if words.slang else ""
        yield "Slang", f"{shown(rate)}{' of messages' * bool(rate)}{against}"


def sections(words: "WordsResult") -> Iterator[Section]:
    if words.text_to_emoji:
        yield _model(words.text_to_emoji)
    if words.nearest is not None:
        yield _nearest(words.nearest)
    if words.slang_rate:
        yield _slang(words.slang_rate["all"], words.slang)


def cards(words: "WordsResult") -> Cards:
    heading = "Words near it in use"
    return {
        emoji: [
            CardRow(heading, figures={each.word: each.score for each in own[:8]}, form=points)
            if own
            else CardRow(heading, "None clears the noise.")
        ]
        for emoji, own in (words.nearest or {}).items()
    }


def methods(words: "WordsResult") -> str:
    said = [
        "Phones that shared words counted only those of a fixed public list, and figures of words describe them alone."
    ]
    if model := words.text_to_emoji:
        said.append(
            f"A linear layer on a frozen {model.model.encoder.replace('english', 'English')} MiniLM encoder "
            "(Reimers and Gurevych 2019), "
            f"{counted(model.model.words, 'word')} and the date was trained in "
            f"{counted(model.model.rounds, 'round')} of federated averaging."
        )
    if words.nearest is not None:
        said.append("Nearest words were tested at a false discovery rate of 5%.")
    if words.slang_rate:
        said.append(f"Slang is {_SLANG} (Instagram Engineering 2015).")
    return " ".join(said)


def _model(scores: TextToEmoji) -> Section:
    model, plain = scores.model, scores.without_words
    about = (
        f"One layer of {model.weights:,} weights reads the text before the emoji, through the {model.encoder} encoder "
        f"and {counted(model.words, 'word')} of a public list, and reweighs the keyboard's row."
    )
    if not (scores.top_5 and plain.top_5):
        return Section(
            "text-to-emoji", "Text to emoji", "A model was trained, but too few held-out phones measured it.", [about]
        )
    apart = scores.top_5.low > plain.top_5.high or scores.top_5.high < plain.top_5.low
    lead = (
        f"Straight after words, the emoji is among five suggestions {shown(scores.top_5)} of the time, against "
        f"{percent(plain.top_5.value)} without them{'.' if apart else '; the noise leaves open which is better.'}"
    )
    parts = {"Any emoji after words": scores, "A message's first, after words": scores.first_of_message}
    compared = charts({name: {"with words": each, _PLAIN: each.without_words} for name, each in parts.items()}, _PLAIN)
    f1 = f" The first suggestion's macro-F1 over the commonest emoji is {shown(scores.macro_f1, hundredths)}."
    return Section("text-to-emoji", "Text to emoji", lead, [compared, f"{about} Each held-out person counts once.{f1}"])


def _nearest(nearest: dict[str, list[Near]]) -> Section:
    found, title = {emoji: own for emoji, own in nearest.items() if own}, "Nearest words"
    if not found:
        gap = f"{MORE} So may this analysis alone, or fewer emoji."
        return Section(
            "nearest-words", title, f"No word clears the noise for the {len(nearest):,} emoji asked about.", gap=gap
        )
    examples = [f"{emoji} with {listed(quoted(each.word) for each in own[:_SAID])}" for emoji, own in found.items()]
    rows = [(emoji, _some(own, 12), shown(own[0].score, points)) for emoji, own in found.items()]
    about = (
        f"These words stand near the emoji more than near the other {len(nearest) - 1:,} that were asked about. A word "
        "counts by how near it stands, and a very common one less. Their order includes noise, and up to 5% are "
        "expected to be chance. Every word is from a public list, so one that only this group uses cannot appear."
    )
    blocks: list[Block] = [table(("Emoji", "Words", "The first one's excess"), rows), about]
    return Section("nearest-words", title, f"People write {'; '.join(examples[:_SAID])}.", blocks)


def _slang(rate: Figure, series: OverTime | None) -> Section:
    lead = f"Slang is in {shown(rate)} of a person's messages." if rate else "Too few phones tell the rate of slang."
    about = f"Slang is {_SLANG}. Each figure is a mean over the people who share their words and wrote in that time."
    if not series:
        gap = "A line over time takes messages from four months or more."
        return Section("slang", "Slang and emoji", lead, [about], gap=gap)
    blocks: list[Block] = [_lines("Everyone", series.all), about]
    if series.by_joining:
        rows = [(name, shown(each.correlation, hundredths)) for name, each in series.by_joining.items()]
        lines = (_lines(f"First wrote in {name}", each) for name, each in series.by_joining.items())
        blocks += [table(("First wrote in", "Correlation"), rows), folded("Each cohort over time", beside(*lines))]
    gap = "Lines by when people joined take more people, a larger ε, or a longer time." * (not series.by_joining)
    return Section("slang", "Slang and emoji", f"{lead} {_correlation(series.all)}", blocks, gap=gap)


def _correlation(series: Series) -> str:
    own, population = series.correlation, series.population_correlation
    if own is None:
        return "The noise hides whether it moves with emoji."
    if population is None or population.low <= 0 <= population.high:
        return (
            f"Its correlation with emoji over time is {shown(own, hundredths)} for these people, which may be chance."
        )
    way = "rises as emoji do" if population.low > 0 else "falls as emoji rise"
    return f"Over time it {way}: the correlation is {shown(own, hundredths)}."


def _lines(title: str, series: Series) -> Block:
    return figure(title, timeline({"slang": series.slang, "emoji": series.emoji}, y_label="Messages with it"))


def _some(words: list[Near], most: int = _SAID) -> str:
    return ", ".join(each.word for each in words[:most])
