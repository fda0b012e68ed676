"""The error of the emoji shares beside that of Apple's count-mean sketch, at the same ε on the same phones.

python -m benchmarks.atlas_sketch [--phones 40000] [--epsilon 1] [--runs 3]

The sketch is that of "Learning with Privacy at Scale" (Apple 2017), with local privacy and one donation a phone.
"""

import argparse
import math
from collections.abc import Sequence
from unittest.mock import patch

import numpy as np

import fedmoji as fm
from fedmoji.client.phones import Hosted
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.privacy import accounting
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.releases import SHARES
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Chapter
from fedmoji.server.atlas.task import analyse

BITS = 1024
_AT_ONCE = 2000


def true_shares(phones: Sequence[Hosted]) -> Floats:
    total, people = np.zeros(len(EMOJI)), 0
    for part in phones:
        typed = part.histories.emoji_counts.sum(axis=1)
        total += (1 / np.maximum(typed, 1)) @ part.histories.emoji_counts
        people += np.count_nonzero(typed)
    return total / people


def donations(phones: Sequence[Hosted], chance: np.random.Generator) -> Integers:
    """From each phone with an emoji, one of those that it typed."""
    drawn = []
    for part in phones:
        starts = part.histories.emoji_start[part.histories.message_start]
        typing = np.diff(starts) > 0
        drawn.append(part.histories.emoji[chance.integers(starts[:-1][typing], starts[1:][typing])])
    return np.concatenate(drawn)


def sketch(donated: Integers, epsilon: float, chance: np.random.Generator) -> Floats:
    """Each phone has a random hash function of its own, which is the best case for the sketch."""
    flip, total = 1 / (1 + math.exp(epsilon / 2)), np.zeros(len(EMOJI))
    for own in np.array_split(donated, math.ceil(len(donated) / _AT_ONCE)):
        phone = np.arange(len(own))
        hashes = chance.integers(BITS, size=(len(own), len(EMOJI)))
        bits = np.full((len(own), BITS), -1, np.int8)
        bits[phone, hashes[phone, own]] = 1
        bits[chance.random(bits.shape) < flip] *= -1
        total += ((bits[phone[:, None], hashes] / (1 - 2 * flip) + 1) / 2).sum(axis=0)
    return BITS / (BITS - 1) * (total / len(donated) - 1 / BITS)


def private_sum(phones: fm.Phones, epsilon: float) -> Floats:
    """The raw estimates of a real run with `--stats preference`, before any is hidden as unknown."""
    raw = []

    def keeping(survey: Survey) -> Chapter:
        raw.append(survey.means(SHARES).ratios.value[0, 0])
        return analyse(survey)

    with patch("fedmoji.server.atlas.task.analyse", keeping):
        fm.simulate(phones, fm.Atlas(analyses="preference"), epsilon=epsilon, progress=False)
    return raw[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phones", type=int, default=40_000)
    parser.add_argument("--epsilon", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    population, chance = fm.Phones.synthetic(options.phones), np.random.default_rng(0)
    phones, runs = population.parts(), range(options.runs)
    truth = true_shares(phones)

    def error(estimates: list[Floats]) -> float:
        return float(np.sqrt(np.mean((np.array(estimates) - truth) ** 2)))

    sketched = error([sketch(donations(phones, chance), options.epsilon, chance) for _ in runs])
    print(f"{options.phones:,} synthetic phones. RMSE over {len(EMOJI):,} emoji, of the sketch: {sketched:.2e}")
    replacing = accounting.epsilon_of(accounting.rho_of(options.epsilon, 1e-6) / 4, 1e-6)
    for name, epsilon in (("epsilon", options.epsilon), ("epsilon_replace", replacing)):
        own = error([private_sum(population, epsilon) for _ in runs])
        print(f"of the private sum at {name} = {options.epsilon:g}: {own:.2e}, {sketched / own:.0f} times lower")


if __name__ == "__main__":
    main()
