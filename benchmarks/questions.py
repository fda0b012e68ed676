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
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas

import fedmoji as fm
from benchmarks.question_trials import Sampler, exactly, in_every_class, study_of
from fedmoji.client.answers.measures import measured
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
    print("| People | ε | Figure | Known | Noise interval holds | With sampling | No difference: rejected |")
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
        for epsilon in (1, 4):
            sigma = fm.forecast(measures, people.size, epsilon=epsilon).sigma * np.sqrt(3 / 0.99)
            held, null = (
                sum((each.tally(people.size, sigma, options.runs or 400) for each in group), Counter())
                for group in (samplers, alike)
            )
            for kind in dict.fromkeys(kind for kind, _ in held + null):
                own = held if held[kind, "known"] else null
                shares = [f"{own[kind, what] / own[kind, 'known']:.1%}" for what in ("noise", "sampling")]
                tested = null[kind, "known"] * (kind != "mean")
                rejected = f"{null[kind, 'rejected'] / tested:.1%} of {tested:,}" if tested else ""
                print("", people.name, epsilon, kind, f"{own[kind, 'known']:,}", *shares, rejected, "", sep=" | ")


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


def by_pipeline_dp(tables: Sequence[pandas.DataFrame], epsilon: float) -> list[float]:
    import pipeline_dp as dp

    accountant = dp.NaiveBudgetAccountant(total_epsilon=epsilon, total_delta=1e-6)
    engine = dp.DPEngine(accountant, dp.LocalBackend())
    bounds = {"max_partitions_contributed": 1, "max_contributions_per_partition": 1, "min_value": 0, "max_value": 1}
    extractors = dp.DataExtractors(lambda row: row.user, lambda row: row.cell, lambda row: row.x)
    lazy = [
        engine.aggregate(
            list(table.itertuples()),
            dp.AggregateParams(metrics=[dp.Metrics.MEAN], **bounds),
            extractors,
            public_partitions=sorted(table.cell.unique().tolist()),
        )
        for table in tables
    ]
    accountant.compute_budgets()
    return [found.mean for each in lazy for _, found in sorted(each)]


def by_opendp(tables: Sequence[pandas.DataFrame], epsilon: float) -> list[float]:
    """A context for each table, with a tenth of the ε: that is how one context splits it over ten queries."""
    import opendp.prelude as dp
    import polars

    dp.enable_features("contrib")
    means = []
    for table in tables:
        context = dp.Context.compositor(
            data=polars.LazyFrame(table[["cell", "x"]].to_dict("list")),
            privacy_unit=dp.unit_of(contributions=1),
            privacy_loss=dp.loss_of(epsilon=epsilon / len(tables)),
            split_evenly_over=1,
            margins=[dp.polars.Margin(by=["cell"], invariant="keys", max_length=100_000)],
        )
        query = context.query().group_by("cell").agg(polars.col("x").dp.mean((0, 1)))
        means += query.release().collect().sort("cell")["x"].to_list()
    return means


def curators(options: argparse.Namespace) -> None:
    """Root mean square error in points. Every estimate is first kept within 0 to 1, as fedmoji's are."""
    print("| People | ε | fedmoji | PipelineDP | OpenDP |")
    for people in peoples(options):
        questions = ten(people)
        tables = [table_of(people, each) for each in questions]
        exact = np.concatenate([table.groupby("cell").x.mean() for table in tables])

        def by_fedmoji(_: object, epsilon: float, people: People = people, questions: list = questions) -> np.ndarray:
            result = fm.simulate(people.phones, questions, epsilon=epsilon, progress=False)
            cells = np.concatenate([result[each].sums.values for each in questions]).reshape(-1, 3)
            return (1 + cells[:, 1] / cells[:, 0]) / 2  # also where a run would call it unknown

        for epsilon in (1, 4, 8):
            runs = [
                np.clip([way(tables, epsilon) for _ in range(options.runs or 40)], 0, 1)
                for way in (by_fedmoji, by_pipeline_dp, by_opendp)
            ]
            errors = " | ".join(f"{100 * np.sqrt(np.mean((each - exact) ** 2)):.3g}" for each in runs)
            print(f"| {people.name} | {epsilon} | {errors} |", flush=True)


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
    given = parser.parse_args()
    if given.what == "flag" and not given.congress:
        parser.error("flag needs --congress")
    parts[given.what](given)
