"""How sharp, how honest and how fast the answers to questions are.

    python -m benchmarks.questions flag --congress DIR
    python -m benchmarks.questions coverage --congress DIR --forum FILE
    python -m benchmarks.questions curators --congress DIR --forum FILE
    python -m benchmarks.questions speed

DIR holds messages.parquet and users.csv. Without files, `coverage` and `curators` take only synthetic phones.
`curators` needs pipeline-dp, and OpenDP's own version of Polars: pip install pipeline-dp "opendp[polars]".
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas

import fedmoji as fm
from benchmarks.question_trials import Sampler, Tally, exactly, in_every_class, study_of
from fedmoji.client.answers.measures import measured
from fedmoji.common.privacy.accounting import rho_of
from fedmoji.server.questions.means import Measured

AGE = fm.Label("age", bins=[16, 25, 35, 50, 80])
COIN = fm.Label("coin", ["heads", "tails"])
PARTY, HALVES = fm.Label("party", ["D", "R"]), ["2025-01:2025-06", "2025-07:2025-12"]
_POPULATION = 4000  # at most, to draw samples from


@dataclass(frozen=True)
class People:
    name: str
    phones: fm.Phones
    labels: Sequence[fm.Label]
    periods: Sequence[str]
    emoji: str
    size: int  # of a sample


def peoples(options: argparse.Namespace) -> Iterator[People]:
    if options.congress:
        labels = [PARTY, fm.Label("gender", ["F", "M"])]
        yield People("Congress", congress(options), labels, ["2019:2020", "2021:2022"], "🇺🇸", 519)
    if options.forum:
        yield People("Forum", fm.Phones.read(options.forum), [], ["2019-10:2020-03", "2020-04:2020-09"], "🚀", 10_000)
    labels = [fm.Label("language", ["en", "es", "pt"]), fm.Label("gender", ["female", "male"])]
    yield People("Synthetic", fm.Phones.synthetic(_POPULATION), labels, HALVES, "😂", 2000)


def congress(options: argparse.Namespace) -> fm.Phones:
    return fm.Phones.read(options.congress / "messages.parquet", options.congress / "users.csv")


def flag(options: argparse.Namespace) -> None:
    """Whole runs, with the real private sum."""
    phones, question = congress(options), fm.Share("🇺🇸", by=PARTY, periods=["2019-01:2020-12", "2021-01:2022-05"])
    answers = [fm.simulate(phones, question, progress=False)[question] for _ in range(options.runs or 100)]
    cells = pandas.concat([each.to_frame() for each in answers])
    changes = pandas.concat([each.compare().query("within == 'R'") for each in answers])
    exact = exactly(phones.parts(), question).to_frame()
    cells["exact"] = exact.value
    cells["reach"] = np.maximum(cells.high - cells.value, cells.value - cells.low)
    cells["holds"] = cells.exact.between(cells.low, cells.high)
    columns = {"exact": "mean", "reach": ["mean", "max"], "holds": "mean"}
    print((100 * cells.groupby(["party", "period"]).agg(columns)).round(2))
    print(
        f"The Republicans' change excludes zero in {(changes.high < 0).sum()} of {len(changes)} runs from noise alone,"
    )
    print(f"and in {(changes.population_high < 0).sum()} with sampling.")
    print(f"The forecast was ±{100 * fm.forecast(question, len(phones)).statistics[0].error['class']:.2f}.")


def coverage(options: argparse.Namespace) -> None:
    """Each question has the noise of a run at this ε in which it is one of three."""
    print("| People | Figure | Known | Noise interval holds | With sampling | No difference: rejected |")
    all_held, all_null = Tally(), Tally()
    for people in peoples(options):
        parts, by, seeds = people.phones.parts(), people.labels[-1:], count()
        numbers = [fm.Rate(by=[*by, AGE]), fm.Used("⚽", by=[*by, AGE])] if "age" in people.phones.labels else []
        measures = [fm.Share(people.emoji), fm.Rate(), fm.Used("hearts")]
        real = [replace(each, by=by, periods=people.periods) for each in measures]
        real += [replace(each, by=people.labels) for each in measures if people.labels] + numbers
        few = [parts[0].take(np.arange(min(len(parts[0]), _POPULATION)))]
        spreads = [kind(replace(each, by=by)) for each in measures[:2] for kind in (fm.Histogram, fm.Quantiles)]
        samplers = [
            *(Sampler(parts, each, next(seeds)) for each in real),
            *(Sampler(few, each, next(seeds)) for each in spreads),
        ]
        coins, ages = in_every_class(parts, COIN.name, COIN.classes), in_every_class(parts, "age", ["20", "30", "60"])
        alike = [Sampler(coins, replace(each, by=[*by, COIN]), next(seeds)) for each in measures]
        gaps = fm.DifferenceInDifferences(COIN)
        alike += [
            Sampler(coins, replace(each, by=COIN, periods=people.periods, compare=gaps), next(seeds))
            for each in measures
        ]
        alike += [Sampler(ages, replace(each, by=[*by, AGE]), next(seeds)) for each in measures]
        for epsilon in options.epsilons:
            sigma = fm.forecast(measures, people.size, epsilon=epsilon).sigma * np.sqrt(3 / 0.99)
            held, null = (
                sum((each.tally(people.size, sigma, options.runs or 400) for each in group), Tally())
                for group in (samplers, alike)
            )
            _print_coverage(f"{people.name}, ε = {epsilon:g}", held, null)
            all_held, all_null = all_held + held, all_null + null
    _print_coverage("All", all_held, all_null)


def _print_coverage(name: str, held: Tally, null: Tally) -> None:
    for kind in dict.fromkeys(kind for kind, _ in held + null):
        own = held if held[kind, "known"] else null
        shares = [f"{own[kind, what] / own[kind, 'known']:.1%}" for what in ("noise", "sampling")]
        tested = null[kind, "known"] * (kind != "mean")
        rejected = f"{null[kind, 'rejected'] / tested:.1%} of {tested:,}" if tested else ""
        print(f"| {name} | {kind} | {own[kind, 'known']:,} | {' | '.join(shares)} | {rejected} |")


def ten(people: People) -> list[Measured]:
    by, sets = people.labels[-1:], [people.emoji, "hearts", "faces", "positive", "flags"]
    questions = [fm.Share(each, by=by) for each in sets]
    return [*questions, fm.Rate(by=by), fm.Rate("faces", by=by), *(fm.Used(each, by=by) for each in sets[:3])]


def table_of(people: People, question: Measured) -> pandas.DataFrame:
    """What a trusted curator would hold: each person's cell and value."""
    study, frames = study_of(people.phones.parts(), question), []
    query = question.query(study)
    for batch in study.sums.batches:
        cells = [batch.among(each.label, each.classes) for each in query.selection.by] or [0]
        frames.append(pandas.DataFrame({"x": measured(query.measure, query.selection, batch)[:, 0], "cell": cells[0]}))
    return pandas.concat(frames, ignore_index=True).dropna().query("cell >= 0").reset_index(names="user")


def by_fedmoji(people: People, epsilon: float) -> Iterator[Sequence[float]]:
    questions = ten(people)
    while True:
        result = fm.simulate(people.phones, questions, epsilon=epsilon, progress=False)
        cells = np.concatenate([result[each].sums.values for each in questions]).reshape(-1, 3)
        yield (1 + cells[:, 1] / cells[:, 0]) / 2  # also where a run would call it unknown


def by_pipeline_dp(tables: Sequence[pandas.DataFrame], epsilon: float) -> Iterator[Sequence[float]]:
    """Each person is in one row, so the bounds on contributions hold already, and need not be enforced."""
    import pipeline_dp as dp

    bounds = {"max_partitions_contributed": 1, "max_contributions_per_partition": 1, "min_value": 0, "max_value": 1}
    asked = dp.AggregateParams(metrics=[dp.Metrics.MEAN], contribution_bounds_already_enforced=True, **bounds)
    extractors = dp.DataExtractors(None, lambda row: row.cell, lambda row: row.x)
    inputs = [(list(table.itertuples()), sorted(table.cell.unique().tolist())) for table in tables]
    while True:
        accountant = dp.NaiveBudgetAccountant(total_epsilon=epsilon, total_delta=1e-6)
        engine = dp.DPEngine(accountant, dp.LocalBackend())
        lazy = [engine.aggregate(rows, asked, extractors, public_partitions=cells) for rows, cells in inputs]
        accountant.compute_budgets()
        yield [found.mean for each in lazy for _, found in sorted(each)]


def by_opendp(tables: Sequence[pandas.DataFrame], **budget: float) -> Iterator[Sequence[float]]:
    """A context splits its budget evenly, so one measurement fits every table. It is slow to make, and made once."""
    import opendp.prelude as dp
    import polars

    dp.enable_features("contrib")
    frames = [polars.LazyFrame(table[["cell", "x"]].to_dict("list")) for table in tables]
    context = dp.Context.compositor(
        data=frames[0],
        privacy_unit=dp.unit_of(contributions=1),
        privacy_loss=dp.loss_of(**budget),
        split_evenly_over=len(tables),
        margins=[dp.polars.Margin(by=["cell"], invariant="keys", max_length=100_000, max_groups=2)],
    )
    release = context.query().group_by("cell").agg(polars.col("x").dp.mean((0, 1))).resolve()
    while True:
        yield [mean for frame in frames for mean in release(frame).collect().sort("cell")["x"]]


def curators(options: argparse.Namespace) -> None:
    """Root mean square error in points. Every estimate is first kept within 0 to 1, as fedmoji's are.

    Given an ε, both libraries add Laplace noise. Given the ρ of a run at that ε, OpenDP adds Gaussian noise.
    """
    print("| People | ε | fedmoji | PipelineDP | OpenDP | OpenDP, given ρ |")
    for people in peoples(options):
        tables = [table_of(people, each) for each in ten(people)]
        exact = np.concatenate([table.groupby("cell").x.mean() for table in tables])
        for epsilon in options.epsilons:
            ways = [by_fedmoji(people, epsilon), by_pipeline_dp(tables, epsilon)]
            ways += [by_opendp(tables, epsilon=epsilon), by_opendp(tables, rho=rho_of(epsilon, 1e-6))]
            runs = [np.clip(list(islice(way, options.runs or 40)), 0, 1) for way in ways]
            errors = " | ".join(f"{100 * np.sqrt(np.mean((each - exact) ** 2)):.3g}" for each in runs)
            print(f"| {people.name} | {epsilon:g} | {errors} |", flush=True)


def speed(options: argparse.Namespace) -> None:
    phones, gender = fm.Phones.synthetic(134_419), fm.Label("gender")
    phones.hosted(5)
    questions = [
        fm.Share("🥹", by=gender, periods=HALVES),
        fm.Share("hearts", by=["language", gender]),
        fm.Share("faces", by=gender, hours="22:5"),
        fm.Share("positive", joined="2025 by quarter"),
        fm.Rate(by=AGE),
        fm.Rate("😂", by=gender, periods="2025 by month"),
        fm.Used("⚽", by=gender),
        fm.Used("🍻", by=AGE, weekdays="weekend"),
        fm.Histogram(fm.Rate("hearts", by=gender)),
        fm.Quantiles(fm.Share("negative", by=gender)),
    ]
    own = fm.Mean(lambda history: (history.hours < 6).mean(), (0, 1), by=gender)
    for name, tasks in (("Ten questions, with loading Flower", questions), ("Again", questions), ("One Mean", own)):
        start = time.process_time()
        fm.simulate(phones, tasks, progress=False)
        print(f"{name}: {time.process_time() - start:.1f} CPU s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (flag, coverage, curators, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=parts)
    parser.add_argument("--congress", type=Path)
    parser.add_argument("--forum", type=Path)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--epsilons", type=float, nargs="+", default=[1, 4])
    given = parser.parse_args()
    if given.what == "flag" and not given.congress:
        parser.error("flag needs --congress")
    parts[given.what](given)
