"""The figures that the population is calibrated to, and the same figures measured exactly on phones.

They are from Chen et al., "Through a Gender Lens" (WWW 2018). Its classifiers' accuracy is not among them.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from fedmoji.client.phones import Hosted
from fedmoji.common.arrays import Floats
from fedmoji.common.lexicon import FACE, HEART, NEGATIVE, POSITIVE
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.simulations.synthetic.people import CLASSES, LABEL

USERS = 134_419
MESSAGES = 401_000_000
KINDS = 1356
WOMEN = 0.53
WOMEN_AMONG_MOST_ACTIVE = 0.653
# Users by their least number of emoji messages. The first band is what the others leave over.
BANDS = {0: 21_844, 1: 43_309, 20: 12_662, 40: 7_511, 60: 5_515, 80: 4_206, 100: 39_372}
# Here and below, in the order of CLASSES.
OVER_5_PERCENT = (0.439, 0.292)
SHARES = {
    "messages with emoji": (0.0796, 0.0702),
    "😂": (0.221, 0.189),
    "positive": (0.5087, 0.5025),
    "negative": (0.1011, 0.0942),
    "faces": (0.5817, 0.5611),
    "hearts": (0.1762, 0.1941),
}
# The mutual information between the class and having used the emoji, and the women among its users.
TELLING = {"👭": (0.0223, 0.874), "🎂": (0.0160, 0.764), "🎉": (0.0145, 0.725)}


@dataclass(frozen=True, eq=False)
class Figures:
    """Those by class count the phones that give one."""

    phones: int
    messages: int
    kinds: int
    women: float
    women_among_most_active: float
    bands: Floats  # shares of the phones, in the order of BANDS
    over_5_percent: Floats
    pooled: dict[str, Floats]  # SHARES, over all messages, as in the study
    personal: dict[str, Floats]  # SHARES, as means over people, as fedmoji reports them
    typed: Floats  # by class and emoji
    information: Floats  # by emoji, in nats
    women_among_users: Floats  # by emoji

    def top(self, gender: int) -> list[str]:
        return [EMOJI[index] for index in np.argsort(-self.typed[gender])[:10]]


def measure(batches: Iterable[Hosted]) -> Figures:
    sets = np.column_stack([np.arange(len(EMOJI)) == INDEX["😂"], POSITIVE, NEGATIVE, FACE, HEART])
    columns = defaultdict(list)
    typed, users = np.zeros((2, len(CLASSES), len(EMOJI)))
    ever = np.zeros(len(EMOJI), bool)
    for phones in batches:
        histories, gender = phones.histories, phones.shared[LABEL].among(CLASSES)
        counts = histories.emoji_counts
        member = np.eye(len(CLASSES) + 1)[:-1, gender]
        typed += member @ counts
        users += member @ counts.sign()
        ever[counts.indices] = True
        columns["member"].append(member.T)
        columns["parts"].append(np.column_stack([histories.emoji_messages, counts @ sets]))
        columns["wholes"].append(np.column_stack([histories.messages, counts @ np.ones_like(sets)]))
    member, parts, wholes = (np.concatenate(columns[name]) for name in ("member", "parts", "wholes"))

    people = member.sum(axis=0)
    most_active = member[parts[:, 0] >= max(BANDS)].sum(axis=0)
    pooled = (parts.T @ member) / (wholes.T @ member)
    personal = ((parts / np.maximum(wholes, 1)).T @ member) / ((wholes > 0).T @ member)
    joint = np.stack([users, people[:, None] - users]) / people.sum()
    independent = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    return Figures(
        phones=len(member),
        messages=int(wholes[:, 0].sum()),
        kinds=int(ever.sum()),
        women=people[0] / people.sum(),
        women_among_most_active=most_active[0] / most_active.sum(),
        bands=np.histogram(parts[:, 0], [*BANDS, np.inf])[0] / len(member),
        over_5_percent=(20 * parts[:, 0] > wholes[:, 0]) @ member / people,
        pooled=dict(zip(SHARES, pooled, strict=True)),
        personal=dict(zip(SHARES, personal, strict=True)),
        typed=typed,
        information=rel_entr(joint, independent).sum(axis=(0, 1)),
        women_among_users=users[0] / np.maximum(users.sum(axis=0), 1),
    )
