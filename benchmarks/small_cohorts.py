"""What a study of a few hundred or thousand real people finds, and how far that can be trusted.

    python -m benchmarks.small_cohorts --congress FOLDER --forum forum.parquet

FOLDER has messages.parquet and users.csv. Every finding is from `fedmoji.simulate`, and is checked against the same
phones' figures without privacy. Only the many runs with shuffled labels or dates take NumPy's noise for the helpers'.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from sklearn.metrics import roc_auc_score

import fedmoji as fm
from benchmarks.atlas_trials import (
    TrialSums,
    batches_of,
    default_rho,
    run_alone,
    runs_with_a_difference,
    shows_a_difference,
    shuffled,
    study_of,
)
from fedmoji.client.features import emoji_scores
from fedmoji.common.vocabulary import INDEX
from fedmoji.server.visit import Visit

PARTY, GENDER = fm.Label("party", ["D", "R"]), fm.Label("gender", ["F", "M"])
FORUM_PEOPLE, FOLDS = 15_000, 5
_MEANS = ("emoji_message_rate", "emoji_users", "frequent_users", "emoji_share", "sentiment", "patterns", "rate_cdf")


@dataclass(frozen=True)
class Checked:
    """One run's statistics, beside the phones themselves."""

    found: fm.AtlasResult
    exact: fm.AtlasResult
    phones: fm.Phones

    def holding(self) -> list[bool]:
        """For each interval of a plain mean, a score or a difference, whether it holds the exact figure."""
        scores = {each.emoji: each.score for each in self.exact.popular}
        pairs = [(each.score, scores.get(each.emoji)) for each in self.found.popular]
        pairs += [pair for key in _MEANS for pair in _paired(getattr(self.found, key), getattr(self.exact, key), key)]
        if self.found.differences and self.exact.differences:
            exact = {(row.label, row.classes): row.difference for row in self.exact.differences.rows}
            rows = (row for row in self.found.differences.rows if (row.label, row.classes) in exact)
            pairs += [(row.difference, exact[row.label, row.classes]) for row in rows]
        return [own.low - 1e-9 <= (true.value if true else 0) <= own.high + 1e-9 for own, true in pairs]

    def false(self) -> list[bool]:
        """For each emoji in use, whether nobody typed it; for each telling one, whether it leans the other way; and so
        for each trend and season."""
        typed = {each.emoji for each in self.exact.popular}
        false = [each.emoji not in typed for each in self.found.popular]
        for each in self.found.telling or []:
            means = [self._mean(INDEX[each.emoji], name, bool(each.score)) for name in self.found.classes]
            false.append(means[self.found.classes.index(each.leans)] <= min(means))
        return false + [not true for true in self._moves()]

    def _moves(self) -> Iterator[bool]:
        if not (trends := self.found.trends):
            return
        shares = self.exact.to_frame("share_over_time").pivot_table("value", "period", "emoji").fillna(0)
        for sign, moved in ((1, trends.rising), (-1, trends.falling)):
            for each in moved:
                shape = shares.index >= each.since if each.since else np.arange(len(shares))
                yield sign * np.polyfit(shape, shares[each.emoji], 1)[0] > 0
        for one in trends.seasonal:
            yield np.polyfit(pandas.to_datetime(shares.index).month.isin(one.months), shares[one.emoji], 1)[0] > 0

    def _mean(self, emoji: int, name: str, of_scores: bool) -> float:
        values = []
        for part in self.phones.parts():
            scores = emoji_scores(part.histories)[:, [emoji]].toarray()[:, 0]
            counted = (part.histories.emoji_messages if of_scores else part.histories.messages) > 0
            values += list((scores if of_scores else scores > 0)[counted & (part.among(self.found.label, [name]) == 0)])
        return float(np.mean(values))


def _paired(found: Any, exact: Any, key: str) -> Iterator[tuple[fm.Estimate, fm.Estimate | None]]:
    if isinstance(found, dict):
        for name, inner in found.items():
            if name in exact or key == "emoji_share":
                yield from _paired(inner, exact.get(name), key)
    elif found:
        yield found, exact


def statistics(cohorts: Sequence[fm.Phones], tasks: Sequence[Any], **settings: Any) -> list[Checked]:
    results = (fm.simulate(phones, tasks, exact=True, progress=False, **settings) for phones in cohorts)
    return [Checked(each["stats"], each.exact["stats"], phones) for each, phones in zip(results, cohorts, strict=True)]


def row(name: str, runs: Sequence[Checked], measure: Callable[[fm.AtlasResult], float], form: str = ".1f") -> None:
    held = np.mean([each for run in runs for each in run.holding()])
    false = np.mean([np.mean(run.false() or [0]) for run in runs])
    print(f"{name:<76}{np.mean([measure(run.found) for run in runs]):>7{form}}{held:>10.1%}{false:>8.1%}", flush=True)


def telling(found: fm.AtlasResult) -> int:
    return len(found.telling or [])


def half_width(found: fm.AtlasResult) -> float:
    rates = [found.emoji_message_rate[name] for name in found.classes]
    return float(np.mean([50 * (rate.high - rate.low) if rate else 50 for rate in rates]))


def women_above_men(found: fm.AtlasResult) -> bool:
    rows = found.differences.rows if found.differences else []
    return any(row.statistic == "emoji_message_rate" and row.significant and row.difference.value > 0 for row in rows)


def moving(found: fm.AtlasResult) -> int:
    return sum(map(len, found.trends.emoji.values())) if found.trends else 0


def area(
    folds: Sequence[tuple[fm.Phones, fm.Phones]], users: pandas.DataFrame, tasks: Any, runs: int, **how: Any
) -> float:
    """The AUC on each fifth of the people, of models trained on the other four."""
    areas, label = [], tasks[-1].label
    for training, scored in folds:
        active = [user for user in scored.users if len(scored.history(user).lengths)]
        truth = users[label.name].reindex(active).dropna()
        for _ in range(runs):
            guesses = fm.simulate(training, tasks, holdout=0, progress=False, **how)["trait"].predict(scored)
            areas.append(roc_auc_score(truth == label.classes[0], guesses.loc[truth.index, label.classes[0]]))
    return float(np.mean(areas))


def of_congress(folder: Path, runs: int, shuffles: int) -> None:
    messages, users = pandas.read_parquet(folder / "messages.parquet"), pandas.read_csv(folder / "users.csv", dtype=str)
    everyone, trait = [fm.Phones.from_frames(messages, users)] * runs, fm.Trait(PARTY)
    alone = statistics(everyone, [fm.Atlas(PARTY, analyses="preference")], holdout=0)
    row("Congress, party: telling emoji, --tasks stats --stats preference --holdout 0", alone, telling)
    default = statistics(everyone, [fm.Atlas(PARTY), trait])
    row("The same in a default run", default, telling)
    row("The same with --visits 1", statistics(everyone, [fm.Atlas(PARTY), trait], visits=1), telling)
    row(
        "Congress: emoji in use, --tasks stats",
        statistics(everyone, [fm.Atlas(PARTY)]),
        lambda found: len(found.popular),
    )
    row("Congress: half-width of a party's rate in points, default run", default, half_width, ".2f")
    compared = statistics(everyone, [fm.Atlas(GENDER, analyses="popularity,differences"), fm.Trait(GENDER)])
    row(
        "Congress: runs with women's rate above men's, --stats popularity,differences", compared, women_above_men, ".0%"
    )

    fold = dict(zip(users.user, np.random.default_rng(0).permutation(len(users)) % FOLDS, strict=True))
    own = messages.user.map(fold)
    folds = [
        tuple(
            fm.Phones.from_frames(messages[(own == held) == scored], users[(users.user.map(fold) == held) == scored])
            for scored in (False, True)
        )
        for held in range(FOLDS)
    ]
    for name, tasks, settings in (
        ("party at ε = 1, --tasks trait", [trait], {"epsilon": 1}),
        ("gender at ε = 1, --tasks trait", [fm.Trait(GENDER)], {"epsilon": 1}),
        ("party, default run with --visits 1", [fm.Atlas(PARTY), trait], {"visits": 1}),
        ("the same at ε = 1", [fm.Atlas(PARTY), trait], {"visits": 1, "epsilon": 1}),
    ):
        print(
            f"{'Congress, AUC: ' + name:<76}{area(folds, users.set_index('user'), tasks, runs, **settings):>7.3f}",
            flush=True,
        )

    study = study_of(TrialSums(batches_of(everyone[0].parts())))
    for name, atlas, rho in (
        ("party, default run", fm.Atlas(PARTY), default_rho(4)),
        ("gender, --tasks stats", fm.Atlas(GENDER), 2 * default_rho(4)),
    ):
        _alarms(
            f"Congress, shuffled {name}: runs with any finding",
            runs_with_a_difference(atlas, study, rho, shuffles),
            shuffles,
        )
    alarms = sum(
        shows_a_difference(_in_one_visit(TrialSums(shuffled(study.sums.batches, seed), seed)))
        for seed in range(shuffles)
    )
    _alarms("Congress, shuffled party, --tasks stats --visits 1: the same", alarms, shuffles)


def _in_one_visit(sums: TrialSums) -> fm.AtlasResult:
    atlas = fm.Atlas(PARTY)
    visit = Visit(sums, study_of(sums, visits=1, holdout=0), 2 * default_rho(4))
    visit.tasks = [(atlas, visit.for_tasks)]
    return atlas.run(visit.study, visit.for_tasks)


def of_forum(path: Path, runs: int, shuffles: int) -> None:
    messages, chance = pandas.read_parquet(path), np.random.default_rng(0)
    people = (chance.choice(np.sort(messages.user.unique()), FORUM_PEOPLE, replace=False) for _ in range(runs))
    cohorts = [fm.Phones.from_frames(messages[messages.user.isin(some)]) for some in people]
    found = statistics(cohorts, [fm.Atlas()])
    row(
        f"{FORUM_PEOPLE:,} people of the forum, others in each run: emoji in use",
        found,
        lambda found: len(found.popular),
    )
    row("The same: emoji that rise, fall or have a season", found, moving)
    row("The same: emoji with a vector from use", found, lambda found: found.vectors.get("all", 0))

    alarms = 0
    for seed in range(shuffles):
        batches = [
            replace(each, histories=replace(each.histories, time=chance.permutation(each.histories.time)))
            for each in batches_of(cohorts[seed % runs].parts())
        ]
        alarms += moving(run_alone(fm.Atlas(), study_of(TrialSums(batches, seed)), 2 * default_rho(4))) > 0
    _alarms("The same with shuffled dates: runs with any trend or season", alarms, shuffles)


def _alarms(name: str, alarms: int, runs: int) -> None:
    print(f"{name:<76}{alarms / max(runs, 1):>7.1%} of {runs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--congress", type=Path, metavar="FOLDER")
    parser.add_argument("--forum", type=Path, metavar="FILE")
    parser.add_argument("--runs", type=int, default=20, help="for each row; for an AUC, on each of five folds")
    parser.add_argument("--shuffles", type=int, default=200)
    options = parser.parse_args()
    if not (options.congress or options.forum):
        parser.error("give --congress, --forum or both")
    print(f"{f'ε = 4 unless stated; means of {options.runs} runs':<76}{'Found':>7}{'Coverage':>10}{'False':>8}")
    if options.congress:
        of_congress(options.congress, options.runs, options.shuffles)
    if options.forum:
        of_forum(options.forum, options.runs, options.shuffles)


if __name__ == "__main__":
    main()
