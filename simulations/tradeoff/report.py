"""tradeoff.html."""

import math
from collections.abc import Sequence

from scipy.special import ndtr

from fedmoji.common import protocol
from fedmoji.common.plan import Trust
from fedmoji.common.privacy import accounting
from fedmoji.server.estimates import Estimate
from fedmoji.server.report.blocks import Block, Tile, beside, bullets, figure, folded, table, terms
from fedmoji.server.report.charts import Curve, bars, lines
from fedmoji.server.report.elements import Stamp
from fedmoji.server.report.goal import Goal
from fedmoji.server.report.page import Section, page
from fedmoji.server.report.wording import (
    UNKNOWN,
    Form,
    counted,
    decimal,
    listed,
    percent,
    quoted,
    shown,
    significant,
    written,
)
from fedmoji.simulations.baselines import DP_SGD, MAJORITY, STUDY_MODELS, TEXT_MODEL, UNPROTECTED
from fedmoji.simulations.staging import DEFAULT_HELPERS
from fedmoji.simulations.tradeoff import curves, needs
from fedmoji.simulations.tradeoff.advice import advice
from fedmoji.simulations.tradeoff.figures import Results
from fedmoji.simulations.tradeoff.metrics import ACCURACY, AUC, MEMBERSHIP, STATISTICS, SUGGESTIONS, Metric

_TRUSTS = {
    Trust.DISTRIBUTED: "The helpers and the server share the noise, and only the noisy sum is seen. For real use.",
    Trust.CENTRAL: "The server sees exact sums and adds the noise. For comparison.",
    Trust.LOCAL: "Every phone adds all of the noise, and trusts nobody.",
}


def render(results: Results) -> str:
    sweep = results.sweep
    sizes = listed(f"{size:,}" for size in results.sizes)
    return page(
        "What privacy costs",
        f"Whole private runs at ε = {listed(f'{epsilon:g}' for epsilon in sweep.epsilons)}, on {sizes} "
        f"{'synthetic ' * results.synthetic}phones, with {counted(sweep.repeats, 'repeat')} of each. "
        f"{results.budget} A range runs from the lowest repeat to the highest.",
        sections(results),
        stamp=stamp(results),
        forbidden=not results.synthetic,
        tiles=_tiles(results),
        footer=f"fedmoji {protocol.VERSION}. Every figure is also in tradeoff.csv.",
    )


def sections(results: Results) -> list[Section]:
    return [*findings(results), _cost(results), _method(results)]


def stamp(results: Results) -> Stamp:
    sweep = results.sweep
    source = f"Means of {counted(sweep.repeats, 'repeat')}; δ = {sweep.delta:g}. {results.budget}"
    return Stamp(
        results.remark, f"{source} fedmoji {protocol.VERSION}.", "Ranges run from the lowest repeat to the highest."
    )


def findings(results: Results) -> list[Section]:
    headline, *more = advice(results) or ["No figure of this sweep supports a recommendation."]
    made = [
        Section("advice", "Recommendation", headline, [bullets([*more, results.budget])]),
        _needs(results),
        _trait(results),
        _baselines(results),
        _statistics(results),
        _suggestions(results),
        _others(results),
        _phones(results),
        _membership(results),
    ]
    return [section for section in made if section]


def _tiles(results: Results) -> list[Tile]:
    trust, epsilon, best = results.sweep.trusts[0], results.usual_epsilon, curves.best_of_the_study(results)
    accuracies = {
        f"Accuracy at ε = {epsilon:g}": (results.figure("accuracy", trust, epsilon), f"{trust} trust"),
        "Without privacy": (results.figure("accuracy"), "the same run with no noise"),
        "Best central model": (results.figure("accuracy", model=best), f"{best}, no privacy"),
        "Majority guess": (results.figure("accuracy", model=MAJORITY), "no model at all"),
    }
    return [Tile(name, percent(found.value), detail) for name, (found, detail) in accuracies.items() if found]


def _needs(results: Results) -> Section | None:
    if not (metrics := needs.measured(results)):
        return None
    first, *others = (_grid(results, metric, trust) for trust in results.sweep.trusts for metric in metrics)
    goal = Goal([needs.ladder(results, metric, trust) for trust in results.sweep.trusts for metric in metrics])
    lead = "The ε that each cohort needs for a target. Only settings that were tried count: nothing is interpolated."
    more = folded("The other metrics and trusts", *others) if others else ""
    return Section("needs", "What do I need?", lead, [goal, first, more])


def _grid(results: Results, metric: Metric, trust: Trust) -> Block:
    rows = [
        [
            f"ε = {epsilon:g}",
            *(shown(results.steady(metric.name, trust, epsilon, size), metric.form) for size in results.sizes),
        ]
        for epsilon in results.sweep.epsilons
    ]
    rows.append(
        [curves.FREE, *(shown(results.figure(metric.name, phones=size), metric.form) for size in results.sizes)]
    )
    caption = f"The mean of the repeats{f', in {metric.unit}' * bool(metric.unit)}, and their range."
    caption += " Unknown is a figure that not every repeat gave." * any(UNKNOWN in row for row in rows)
    head = ["Privacy", *(f"{size:,} phones" for size in results.sizes)]
    return figure(f"{metric.title} by ε and phones, with {trust} trust", table(head, rows), caption)


def _trait(results: Results) -> Section | None:
    if not results.figure("accuracy"):
        return None
    classes = listed(map(quoted, results.agenda.first("label").classes))
    lead = f"How well the model tells {classes} apart on phones that it never trained on. A smaller ε is more private."
    return Section("trait", "The trait model against ε", lead, _by_size(results, [ACCURACY, AUC]))


def _baselines(results: Results) -> Section | None:
    if not results.figure("accuracy"):
        return None
    best = curves.best_of_the_study(results)
    lead = f"With all the emoji in one place and no privacy, the best of the study's models is {best}"
    lead += f", at {shown(results.figure('accuracy', model=best))}."
    if text := results.figure("accuracy", model=TEXT_MODEL):
        lead += f" Reading the words too gives {shown(text)}."
    charts = [
        figure(metric.title, bars(_every_model(results, metric), metric.form), _cohort(results, results.sizes[-1]))
        for metric in (ACCURACY, AUC)
    ]
    notes = [
        "Central DP-SGD (Opacus) trains a linear model for a curator who holds all the data. Its ε is easier won: it "
        "claims the amplification of secret Poisson sampling, which a federation whose server sees the cohort cannot, "
        "it takes the number of trainers as public, and it spends nothing on statistics or evaluation."
    ]
    if not text:
        notes.append("There is no text model, as that needs a single table whose messages hold words.")
    return Section("baselines", "Baselines on the same split", lead, [beside(*charts), *notes])


def _statistics(results: Results) -> Section | None:
    if not results.figure("emoji_shown"):
        return None
    lead = (
        "How far the published figures are from the same phones' exact ones. A rate's error is of the repeats that "
        "published it, and its line has a gap where none did. A top emoji that a run leaves out costs its whole share. "
        "The errors level off because a run that can afford it asks for more statistics; picking analyses narrows it."
    )
    return Section("statistics", "The statistics against ε", lead, _by_size(results, STATISTICS))


def _suggestions(results: Results) -> Section | None:
    if not results.figure("top_5"):
        return None
    lead = "How often the emoji that a held-out person typed next was offered."
    return Section("suggestions", "The suggestions against ε", lead, _by_size(results, SUGGESTIONS))


def _others(results: Results) -> Section | None:
    """The metrics that bear their task's key."""
    metrics = [Metric(name, name, significant) for name in results.metrics if ": " in name]
    lead = "An error is the mean distance of a task's figures from the same phones' exact ones."
    return Section("others", "The other tasks against ε", lead, _by_size(results, metrics)) if metrics else None


def _phones(results: Results) -> Section | None:
    if len(results.sizes) < 2:
        return None
    caption = f"Those with privacy are at ε = {results.usual_epsilon:g}."

    def chart(metric: Metric, title: str, chosen: dict[str, curves.Series]) -> list[Block]:
        if not (drawn := curves.against_phones(results, metric.name, chosen)):
            return []
        return [figure(title, _plot(results, metric, drawn, "Phones", results.sizes[-1]), caption)]

    metrics = (ACCURACY, AUC, *STATISTICS[:2], *SUGGESTIONS)
    charts = [block for metric in metrics for block in chart(metric, metric.title, curves.series(results))]
    unprotected = {name: (name, Trust.NONE) for name in (*STUDY_MODELS, TEXT_MODEL)}
    charts += [
        block
        for metric in (ACCURACY, AUC)
        for block in chart(metric, f"{metric.title} of the central models", unprotected)
    ]
    lead = (
        f"At ε = {results.usual_epsilon:g}. Distributed and central noise is the same for any cohort, so more phones "
        "drown it; local noise grows with the cohort."
    )
    return Section("phones", "Against the number of phones", lead, [beside(*charts)])


def _membership(results: Results) -> Section | None:
    trust, epsilon, size = results.sweep.trusts[0], results.usual_epsilon, results.sizes[-1]
    free, private = results.figure(MEMBERSHIP.name), results.figure(MEMBERSHIP.name, trust, epsilon)
    if not free or not private:
        return None
    ceiling = ndtr(math.sqrt(accounting.rho_of(epsilon, results.sweep.delta)))  # Φ(μ / √2), with μ = √(2ρ)
    lead = (
        "Can someone with the model and a person's emoji tell whether that person trained it? Guessing scores 0.5. "
        f"This attack scores {shown(free, decimal)} without privacy, and {shown(private, decimal)} at ε = {epsilon:g}."
    )
    every = {name: found for name, found in _every_model(results, MEMBERSHIP).items() if name != MAJORITY}
    return Section(
        "membership",
        "Membership inference",
        lead,
        [
            beside(
                *_against_epsilon(results, [MEMBERSHIP], size),
                figure("Against each model", bars(every, decimal), _cohort(results, size)),
            ),
            "The attack takes a person for a trainer when the model is unusually sure of their label. It is one simple "
            f"attack, so a low score proves nothing; ε does: at ε = {epsilon:g} no attack can expect more than "
            f"{decimal(math.ceil(1000 * ceiling) / 1000)}. "
            "“fedmoji audit” puts that to the test with worst-case phones.",
        ],
    )


def _cost(results: Results) -> Section:
    trust, epsilon = results.sweep.trusts[0], results.usual_epsilon
    forms: dict[str, Form] = {"bytes_up": _megabytes, "bytes_down": _megabytes, "cpu_seconds": "{:.2f} s".format}

    def row(size: int, at: float) -> list[str]:
        found = {metric: results.figure(metric, trust, at, size) for metric in forms}
        return [written(forms[metric](each.value), each.value) for metric, each in found.items() if each]

    sent, received, seconds = row(results.sizes[-1], epsilon)
    rows = [
        [written(f"{size:,}", size), f"{at:g}", *row(size, at)]
        for size in results.sizes
        for at in results.sweep.epsilons
    ]
    return Section(
        "cost",
        "Bytes and compute per phone",
        f"In a whole run at ε = {epsilon:g}, a phone sends {sent}, receives {received}, and computes for {seconds}.",
        [
            folded(
                "At each size and ε", table(["Phones", "ε", "Bytes sent", "Bytes received", "Processor time"], rows)
            ),
            f"Measured on a node that hosts one phone, with {trust} trust and {DEFAULT_HELPERS} helpers. "
            "It does not depend on the number of other nodes.",
        ],
    )


def _method(results: Results) -> Section:
    scored = "held-out phones" + ", and further synthetic phones outside every cohort" * results.synthetic
    meanings: dict[str, Block] = {trust.value: _TRUSTS[trust] for trust in results.sweep.trusts}
    meanings[curves.FREE] = "The same run with no noise. It still clips."
    facts = [
        f"{results.budget} A run with fewer tasks gives each more. δ = {results.sweep.delta:g}.",
        "A line is the mean of the repeats, and its band runs from the lowest to the highest. Each repeat has its own "
        "noise and its own split, which all models share.",
        f"Models are scored exactly, on the {scored}. A smaller cohort is a part of the larger.",
        "Every run is told its classes and groups, as a real federation is.",
    ]
    lead = (
        "Each point is a whole run, with its clipping, noise and budget. The first repeat goes through the real "
        "protocol, and the others draw the same noise at once."
    )
    return Section("method", "How it was measured", lead, [bullets(facts), terms(meanings)])


def _by_size(results: Results, metrics: Sequence[Metric]) -> list[Block]:
    largest, *smaller = reversed(results.sizes)
    return [
        beside(*_against_epsilon(results, metrics, largest)),
        *(folded(f"With {size:,} phones", beside(*_against_epsilon(results, metrics, size))) for size in smaller),
    ]


def _against_epsilon(results: Results, metrics: Sequence[Metric], phones: int) -> list[Block]:
    return [
        figure(metric.title, _plot(results, metric, drawn, "ε for the whole run", phones), _cohort(results, phones))
        for metric in metrics
        if (drawn := curves.against_epsilon(results, metric.name, phones))
    ]


def _plot(results: Results, metric: Metric, drawn: dict[str, Curve], across: str, phones: int) -> Block:
    """Errors span decades. Without privacy they are 0, which a logarithmic axis has no place for."""
    return lines(
        {name: curve for name, curve in drawn.items() if not (metric.is_error and name == curves.FREE)},
        x_label=across,
        y_label=metric.unit,
        y_form=metric.form,
        log_x=True,
        log_y=metric.is_error,
        y_includes=metric.includes,
        levels=_levels(results, metric, phones),
    )


def _levels(results: Results, metric: Metric, phones: int) -> dict[str, float]:
    """What is to be had without the model."""
    found = {
        "guessing" if metric is MEMBERSHIP else MAJORITY: results.figure(metric.name, phones=phones, model=MAJORITY),
        "recently used": results.figure(f"recent_{metric.name}", phones=phones),
    }
    return {name: level.value for name, level in found.items() if level}


def _every_model(results: Results, metric: Metric) -> dict[str, Estimate | None]:
    epsilon = results.usual_epsilon
    found = {f"{trust}, ε = {epsilon:g}": results.figure(metric.name, trust, epsilon) for trust in results.sweep.trusts}
    found[curves.FREE] = results.figure(metric.name)
    found[f"DP-SGD, ε = {epsilon:g}"] = results.figure(metric.name, Trust.CENTRAL, epsilon, model=DP_SGD)
    found |= {name: results.figure(metric.name, model=name) for name in UNPROTECTED}
    return {name: estimate for name, estimate in found.items() if estimate}


def _cohort(results: Results, phones: int) -> str:
    return f"{phones:,} {'synthetic ' * results.synthetic}phones."


def _megabytes(count: float) -> str:
    return f"{count / 1e6:.2f} MB"
