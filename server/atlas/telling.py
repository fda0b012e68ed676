"""The telling emoji: the mutual information between the class and having typed an emoji (Chen et al. 2018)."""

from itertools import count

import numpy as np
from scipy.special import chdtri, rel_entr

from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.atlas import EverUsed
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.releases import TELLING
from fedmoji.server.atlas.statistics import Telling
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.figures import Figures, Ratios
from fedmoji.server.study import key_of

ALPHA = 0.01  # the chance that any emoji is called telling where the classes do not differ
_LISTED = 25  # for each class in result.json; the CSV has all


def telling(survey: Survey) -> Chapter:
    means = survey.means(TELLING)
    if means is None or len(rows := [row for row in means.classes if means.ratios.counted[row].all()]) < 2:
        return Chapter()
    assert isinstance(means.query, EverUsed)
    used, names = means.ratios[rows, 0], [means.who[row].name for row in rows]
    emoji, classes = Axis.of("emoji", (EMOJI[index] for index in means.query.emoji)), Axis.of("class", names)

    (gap, leans), candidates = _evidence(used), len(emoji.labels)
    information = _information(used).where(gap > 0).selected(gap, candidates).within(0, np.inf).mapped(np.square)
    base = _composition(used.count[:, 0], used.count_noise[:, 0]).figures()
    given = _composition(used.total.T, used.total_noise.T).figures()
    given = given.where(information.known[:, None]).selected(gap[:, None], candidates, given.value > base.value)
    given = given.within(0, 1)

    tables = [
        Table("information", [emoji], information),
        Table("class_given_use", [emoji, classes], given),
        Table("class_share", [classes], base),
    ]
    keys = [key_of(name) for name in names]
    listed = [
        Telling(
            emoji=sequence,
            information=estimate,
            leans=keys[leans[at]],
            class_given_use={key: given[at, row].estimate() for row, key in enumerate(keys)},
        )
        for (at,), (sequence,), estimate in tables[0].ranked()
    ]
    place = {key: count() for key in keys}
    listed = [each for each in listed if next(place[each.leans]) < _LISTED]
    class_share = {key: base[row].estimate() for row, key in enumerate(keys)}
    return Chapter(tables, {"telling": listed, "class_share": class_share})


def _composition(people: Floats, noise: Floats) -> Ratios:
    """Each class's share of the people, with the classes on the last axis."""
    everyone = people.sum(axis=-1, keepdims=True)
    share = np.clip(people / np.maximum(everyone, 1), 0, 1)
    return Ratios.of(people, everyone, noise, noise.sum(axis=-1, keepdims=True), noise, share * (1 - share))


def _evidence(used: Ratios) -> tuple[Floats, Integers]:
    """By how many σ each emoji passes a χ² test, corrected for their number, that all classes use it alike.

    With it comes the class that most clearly uses it more than the rest. The highest noisy rate would not do:
    that is most often a small class's.
    """
    classes, emoji = used.total.shape
    common = np.clip(used.total.sum(axis=0) / used.count.sum(axis=0), 0, 1)
    variance = used.noise + np.maximum(used.sampling, common * (1 - common) / used.people)
    excess = used.value - np.average(used.value, axis=0, weights=1 / variance)
    gap = np.sqrt((excess**2 / variance).sum(axis=0)) - np.sqrt(chdtri(classes - 1, ALPHA / emoji))
    return gap, (excess / np.sqrt(variance - 1 / (1 / variance).sum(axis=0))).argmax(axis=0)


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
