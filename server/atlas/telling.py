"""The telling emoji, and the mutual information between the class and having typed one (Chen et al. 2018).

They are found by the exact share of each class that has typed an emoji, where the cohort can afford that for many.
Otherwise they are found by a weighted share, or in one visit by the mean score, and the clearest are then measured.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.queries.atlas import EverUsed, UsedBeyond
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas import search, usage
from fedmoji.server.atlas.releases import RATE, TELLING
from fedmoji.server.atlas.statistics import Parts, Telling
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Fields, Table
from fedmoji.server.csv_table import as_csv
from fedmoji.server.figures import Figures, Ratios
from fedmoji.server.study import key_of


@dataclass(frozen=True)
class _Compared:
    key: str  # of `Telling`
    emoji: Axis
    classes: list[str]
    ratios: Ratios  # by class and emoji
    weights: Floats

    @classmethod
    def of(
        cls, key: str, emoji: Sequence[int], classes: Sequence[str], ratios: Ratios, weights: Floats
    ) -> "_Compared | None":
        if not (rows := search.counted(ratios)):
            return None
        return cls(
            key, Axis.of("emoji", (EMOJI[at] for at in emoji)), [classes[at] for at in rows], ratios[rows], weights
        )

    @property
    def places(self) -> dict[str, int]:
        return {emoji: at for at, (emoji,) in enumerate(self.emoji.labels)}

    def parts(self, figures: Figures) -> Parts:
        return {key_of(name): figures[row].estimate() for row, name in enumerate(self.classes)}


def telling(survey: Survey) -> Chapter:
    exact = _exact(survey)
    if not (source := _weighted(survey) or _scored(survey) or exact):
        return Chapter()
    found = search.evidence(source.ratios, source.weights, whether=source.key != "score")
    listed, candidates = found.tested.found & ~_contradicted(source, found, exact), len(source.weights)
    upward = (source.ratios.value > source.ratios.total.sum(axis=0) / source.ratios.count.sum(axis=0)).T
    shares = source.ratios.figures().transposed().where(listed[:, None])
    shares = shares.selected(found.gap[:, None], candidates, upward).within(0, 1)
    rows: dict[str, Fields] = {
        emoji: {"leans": key_of(source.classes[found.leans[at]]), "q": found.tested.q[at], "information": None}
        | {"class_given_use": {}, source.key: source.parts(shares[at])}
        for at in np.argsort(-found.strength, kind="stable")
        if listed[at]
        for emoji in source.emoji.labels[at]
    }
    chapter = Chapter([Table(source.key, [source.emoji, Axis.of("class", source.classes)], shares)])
    if exact:
        # Only where they were found by these very sums can the winner's curse be in them.
        gap = found.gap if exact is source else np.full(len(exact.weights), np.inf)
        chapter += _measured(exact, rows, gap, again=exact is not source)
    ranked = sorted(rows, key=lambda emoji: -(figure.value if (figure := rows[emoji]["information"]) else -1))
    result = [Telling(emoji=emoji, **rows[emoji]) for emoji in ranked]
    listing = as_csv(
        "telling", ("emoji", "leans", "q"), [(each.emoji, each.leans, each.q or 0) for each in result], survey.remark
    )
    return (
        chapter + _class_share(survey, exact) + Chapter((), {"telling": result}, files={"stats/telling.csv": listing})
    )


def _exact(survey: Survey) -> _Compared | None:
    if not (means := survey.means(TELLING)):
        return None
    assert isinstance(means.query, EverUsed)
    emoji, used = means.query.emoji, means.ratios[means.tallies.classes, 0]
    return _Compared.of("used", emoji, means.query.classes, used, np.ones(len(emoji)))


def _weighted(survey: Survey) -> _Compared | None:
    if not (tallies := survey.fillers.get(RATE)):
        return None
    assert isinstance(tallies.query, UsedBeyond)
    query = tallies.query
    return _Compared.of("weighted_use", query.emoji, query.classes, search.use_in(tallies), search.weights_in(tallies))


def _scored(survey: Survey) -> _Compared | None:
    if not (found := survey.popularity) or not found.query.classes:
        return None
    scores = found.ratios(by_class=True)
    weights = search.weights_by_use(scores[rows]) if (rows := search.counted(scores)) else np.zeros(0)
    return _Compared.of("score", range(len(EMOJI)), found.query.classes, scores, weights)


def _contradicted(source: _Compared, found: search.Evidence, exact: _Compared | None) -> Mask:
    """Where the exact shares show that the class which an emoji seemed to lean to has less of it than the rest."""
    contradicted = np.zeros(len(source.weights), bool)
    if exact and exact is not source and exact.classes == source.classes:
        at, used = [source.places[emoji] for emoji in exact.places], exact.ratios
        shortfall = used.total.sum(axis=0) / used.count.sum(axis=0) - used.value
        contradicted[at] = (shortfall > np.sqrt(used.noise))[found.leans[at], np.arange(len(at))]
    return contradicted


def _measured(exact: _Compared, rows: dict[str, Fields], gap: Floats, again: bool) -> Chapter:
    """Adds the exact measures to the rows that have them."""
    used, classes, candidates = exact.ratios, Axis.of("class", exact.classes), len(exact.weights)
    listed = np.array([emoji in rows for emoji in exact.places])
    information = _information(used).where(listed).selected(gap, candidates).within(0, np.inf).mapped(np.square)
    base = used.count[:, 0] / used.count[:, 0].sum()
    given = _composition(used.total.T, used.total_noise.T).figures().where(listed[:, None])
    given = given.selected(gap[:, None], candidates, given.value > base).within(0, 1)
    tables = [Table("information", [exact.emoji], information), Table("class_given_use", [exact.emoji, classes], given)]
    shares = used.figures().transposed().where(listed[:, None])
    for emoji, at in exact.places.items():
        if listed[at]:
            rows[emoji] |= {"information": information[at].estimate(), "class_given_use": exact.parts(given[at])}
            rows[emoji].setdefault("used", exact.parts(shares[at]))
    return Chapter(tables + [Table("used", [exact.emoji, classes], shares)] * again)


def _class_share(survey: Survey, exact: _Compared | None) -> Chapter:
    """From the release that counts the classes best."""
    counts = [(exact.classes, exact.ratios[:, 0])] if exact else []
    for rate in usage.rate(survey):
        if len(rows := [row for row in rate.tallies.classes if rate.ratios.counted[row]]) > 1:
            counts.append(([rate.tallies.who[row].name for row in rows], rate.ratios[rows]))
    if not counts:
        return Chapter()
    names, people = min(counts, key=lambda each: (-len(each[0]), each[1].count_noise.max()))
    figures = _composition(people.count, people.count_noise).figures()
    shares = {key_of(name): figures[row].estimate() for row, name in enumerate(names)}
    return Chapter([Table("class_share", [Axis.of("class", names)], figures)], {"class_share": shares})


def _composition(people: Floats, noise: Floats) -> Ratios:
    """Each class's share of the people, with the classes on the last axis."""
    everyone = people.sum(axis=-1, keepdims=True)
    share = np.clip(people / np.maximum(everyone, 1), 0, 1)
    return Ratios.of(people, everyone, noise, noise.sum(axis=-1, keepdims=True), noise, share * (1 - share))


def _information(used: Ratios) -> Figures:
    """Its root, which is near to normal even where the information is small. The variances are the delta method's."""
    classes, people = len(used.total), used.count.sum(axis=0)
    users = np.clip(used.total, 0, used.count)
    cells = np.stack([users, used.count - users])
    joint, apart = _joint_and_apart(cells)
    # Noise adds information, once for each degree of freedom. The root's sign takes care of the first.
    common = np.clip(users.sum(axis=0), 1, np.maximum(people - 1, 1)) / people
    weights = used.count / people
    added = (weights * (1 - weights) * used.noise).sum(axis=0) / (2 * common * (1 - common))
    information = np.maximum(rel_entr(joint, apart).sum(axis=(0, 1)) - added * (classes - 2) / (classes - 1), 0)

    # The slope is infinite at an empty cell, so it is taken a little inside.
    joint, apart = _joint_and_apart(np.maximum(cells, np.maximum(np.sqrt(used.total_noise), 0.5)))
    inside = np.maximum(rel_entr(joint, apart).sum(axis=(0, 1)), 1e-15)
    slope = (np.log(joint / apart) - inside) / (2 * np.sqrt(inside))
    by_users, by_count = slope[0] - slope[1], slope[1]
    noise = by_users**2 * used.total_noise + 2 * by_users * by_count * used.covariance + by_count**2 * used.count_noise
    sampling = (joint * slope**2).sum(axis=(0, 1)) / people
    return Figures.normal(np.sqrt(information), noise.sum(axis=0) / people**2, sampling)


def _joint_and_apart(cells: Floats) -> tuple[Floats, Floats]:
    """By whether used, class and emoji: the shares of the people, and what they would be if the two were unrelated."""
    joint = cells / cells.sum(axis=(0, 1))
    return joint, joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
