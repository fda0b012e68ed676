"""The keyboard's suggestions, beside the row of recently used emoji that keyboards have today."""

from collections.abc import Mapping

from fedmoji.server.report.blocks import Block, beside, figure, folded, table
from fedmoji.server.report.charts import paired_bars
from fedmoji.server.report.omissions import MORE, Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import counted, percent, shown, together
from fedmoji.server.suggest.scores import FirstRows, Hits, Trained

_RECENT = "recent"
_PARTS = {"first_of_message": "The first emoji of a message", "first_20": "A person's first 20 emoji"}
_DATES = {"none": "does not see the date", "early": "joins the date early", "late": "joins the date late"}


def section(suggest: Trained) -> Section:
    model = suggest.model
    about = (
        f"The network has {model.weights:,} weights, ranks {model.emoji:,} frequent emoji, "
        f"{_DATES[model.date]}, and was trained in {counted(model.rounds, 'round')}. Each phone blends it with "
        "its own history, and that personal part never leaves."
    )
    if not suggest.top_1 and not suggest.top_5:
        cause = "too few phones were held out to measure it" if suggest.holdout else "no phone tested it"
        return Section("suggestions", "Suggestions", f"A model of the next emoji was trained, but {cause}.", [about])
    parts = {"Every emoji typed": suggest, **{_PARTS.get(name, name): each for name, each in suggest.parts.items()}}
    blocks = [
        charts({name: {"model": each, _RECENT: each.recent} for name, each in parts.items()}, _RECENT),
        f"“{_RECENT.capitalize()}” is the row of recently used emoji that keyboards have today. Each held-out person "
        "replayed their own history in order, and counts once.",
        _first_rows(suggest.first_row),
        about,
    ]
    return Section("suggestions", "Suggestions", _lead(suggest), blocks)


def omissions(suggest: Trained) -> list[Omission]:
    what = "How often the suggestions are right"
    if not suggest.holdout:
        return [Omission(what, "No phone was held out.", "Holding out a share of the phones, such as a fifth.")]
    measured = suggest.top_1 or suggest.top_5
    return [] if measured else [Omission(what, "Too few phones were held out.", f"A larger share held out. {MORE}")]


def methods(suggest: Trained) -> str:
    scored = "scored by held-out phones, which replayed their histories" if suggest.holdout else "not scored"
    return (
        f"A model of the next emoji was trained in {counted(suggest.model.rounds, 'round')} of federated averaging "
        f"(McMahan et al. 2017), and {scored}."
    )


def charts(parts: Mapping[str, Mapping[str, Hits]], baseline: str) -> Block:
    """For each part, how often each row of suggestions is right."""

    def chart(title: str, metric: str) -> Block:
        bars = {part: {row: getattr(hits, metric) for row, hits in rows.items()} for part, rows in parts.items()}
        return figure(title, paired_bars(bars, most=1, baseline=baseline))

    return beside(chart("The first suggestion is right", "top_1"), chart("One of five is right", "top_5"))


def _lead(suggest: Trained) -> str:
    metric, place = ("top_5", "among five suggestions") if suggest.top_5 else ("top_1", "the first suggestion")
    ours, recent = getattr(suggest, metric), getattr(suggest.recent, metric)
    lead = f"The next emoji is {place} {shown(ours)} of the time"
    if not recent:
        return lead + "."
    lead += f", against {percent(recent.value)} for the recently used row"
    apart = ours.low > recent.high or ours.high < recent.low
    return lead + ("." if apart else "; the noise leaves open which is better.")


def _first_rows(offered: FirstRows) -> Block:
    rows = [("Anyone", together(offered.all))] + [
        (f"{kind} {name}", together(emoji))
        for kind, rows in (("Class", offered.classes), ("Group", offered.groups))
        for name, emoji in rows.items()
    ]
    return folded(
        "What a new phone is offered",
        table(("Owner", "Best first"), rows, prose=True),
        "This is the model's order, noise included, and not a finding. A public list of common emoji fills in where "
        "the cohort is too small.",
    )
