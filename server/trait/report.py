"""The trait model: how often it is right, beside guessing, and for whom it fails."""

from fedmoji.server.findings import Figure
from fedmoji.server.report.blocks import Block, beside, figure, folded, table, tile, tiles
from fedmoji.server.report.charts import bars, paired_bars
from fedmoji.server.report.omissions import MORE, Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import counted, decimal, listed, percent, quoted, shown, whole
from fedmoji.server.trait.scores import Scored, Trained

_GUESS = "guess"
_OPEN_PARTS = 16


def section(trait: Trained) -> Section:
    label = quoted(trait.label)
    if trait.accuracy is None:
        cause = "too few phones were held out to measure it" if trait.holdout else "no phone tested it"
        lead = f"A model of {label} was trained, but {cause}. It may be no better than guessing."
        return Section("model", "The model", lead, [_about(trait)])

    headline = tiles(
        tile("Accuracy", trait.accuracy),
        tile("Majority guess", trait.majority),
        tile("AUC (chance is 0.5)", trait.auc, decimal),
        tile("Held-out phones", trait.evaluators, whole),
    )
    breakdowns = [
        _breakdown("By activity: messages with an emoji", "band", trait.by_activity),
        _breakdown(f"By {quoted(trait.group or '')}", "group", trait.by_group),
    ]
    drawn = list(filter(None, breakdowns))
    blocks: list[Block] = [headline, _classes(trait), beside(*drawn) if drawn else "", *_details(trait), _about(trait)]
    if not drawn:
        blocks.insert(2, "Too few phones were held out to say for whom the model works and for whom it fails.")
    return Section("model", "The model", _lead(trait, label), blocks)


def omissions(trait: Trained) -> list[Omission]:
    what = f"The accuracy of the model of {quoted(trait.label)}"
    if not trait.holdout:
        return [Omission(what, "No phone was held out.", "Holding out a share of the phones, such as a fifth.")]
    if trait.accuracy is None:
        return [Omission(what, "Too few phones were held out.", f"A larger share held out. {MORE}")]
    if any(part.accuracy for part in (*trait.by_activity.values(), *trait.by_group.values())):
        return []
    remedy = f"Asking the task for its breakdowns, with enough phones held out. {MORE}"
    return [Omission(f"{what}, by activity and by group", "It was not measured, or is lost in the noise.", remedy)]


def methods(trait: Trained) -> str:
    how = _how(trait.model.rounds, " (McMahan et al. 2017)")
    scored = f"scored on phones that were held out (about {100 * trait.holdout:g}%)" if trait.holdout else "not scored"
    return f"A classifier of {quoted(trait.label)} was trained {how}, and {scored}."


def _lead(trait: Trained, label: str) -> str:
    accuracy, majority = trait.accuracy, trait.majority
    if trait.beats_majority:
        guess = f", against {percent(majority.value)} for always guessing the largest class" if majority else ""
        return f"From emoji alone, the model gets {label} right for {shown(accuracy)} of held-out people{guess}."
    guess = f" ({percent(majority.value)})" if majority else ""
    return (
        f"This run cannot show that the model of {label} beats always guessing the largest class{guess}: it is right "
        f"for {shown(accuracy)} of held-out people."
    )


def _classes(trait: Trained) -> Block:
    def chart(by_class: dict[str, Figure]) -> Block:
        return bars(by_class, most=1, order=list(by_class))

    return beside(
        figure(
            "Precision", chart(trait.precision), "Of the people whom the model puts in a class, those who are in it."
        ),
        figure("Recall", chart(trait.recall), "Of the people in a class, those whom the model puts there."),
    )


def _breakdown(title: str, noun: str, parts: dict[str, Scored]) -> Block:
    known = {name: part for name, part in parts.items() if part.accuracy}
    if not known:
        return ""
    better = [name for name, part in known.items() if part.beats_majority]
    rows = {name: {"model": part.accuracy, _GUESS: part.majority} for name, part in known.items()}
    chart = paired_bars(rows, most=1, baseline=_GUESS, remarks=dict.fromkeys(better, "✓ beats the guess"))
    caption = (
        f"Accuracy, beside guessing that {noun}'s largest class. The run shows the model ahead, beyond noise and "
        f"chance, in {len(better) or 'none'} of {counted(len(parts), noun)}."
    )
    if unknown := [quoted(name) for name in parts if name not in known]:
        caption += f" Unknown, with too few phones: {listed(unknown)}."
    drawn = figure(title, chart, caption)
    return drawn if len(rows) <= _OPEN_PARTS else folded(f"{title}: {counted(len(rows), noun)}", drawn)


def _details(trait: Trained) -> list[Block]:
    head = ["Phones", *(f"Precision, {name}" for name in trait.precision)]
    return [
        folded(
            f"Precision by {by}",
            table(
                [by.capitalize(), *head],
                [
                    [name, shown(part.evaluators, whole), *map(shown, part.precision.values())]
                    for name, part in parts.items()
                ],
            ),
        )
        for by, parts in (("activity", trait.by_activity), ("group", trait.by_group))
        if any(any(part.precision.values()) for part in parts.values())
    ]


def _about(trait: Trained) -> str:
    model = trait.model
    shape = f"has a hidden layer of {model.hidden:,}" if model.hidden else "is linear"
    if model.module:
        shape = f"is the study's own ({model.module})"
    return (
        f"The model {shape}, with {model.weights:,} weights on {model.inputs:,} features of a phone's emoji, "
        f"and was trained {_how(model.rounds)}. A model that guesses a trait can be used against people, however "
        "privately it was trained."
    )


def _how(rounds: int, source: str = "") -> str:
    """The model of one visit is a linear discriminant, and averages no updates."""
    return f"in {rounds:,} rounds of federated averaging{source}" if rounds > 1 else "in one round"
