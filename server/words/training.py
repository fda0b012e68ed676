"""Training the layer by federated averaging.

How far it moves from the keyboard follows from the noise: a large cohort takes long steps, and a small one short ones.
"""

from dataclasses import dataclass

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.choices import EncoderName
from fedmoji.common.queries.words import InputMeans, WordsUpdate
from fedmoji.common.suggest_model import MAX_WEIGHT, SuggestModel
from fedmoji.common.wire import pack, unpack
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import CENTRED, DENSE, ENCODED, MAX_WORDS, NAMED, Inputs, WordsModel
from fedmoji.server.averaging import Schedule, average
from fedmoji.server.study import Study
from fedmoji.server.words.in_use import InUse

NAMES = ("the mean of the words' vectors", "training on words")
ROUNDS, LOCAL_STEPS = 16, 1
MEANS_SHARE = 0.02

_COMMON = 64  # emoji with an output of their own
_LOCAL_RATE = 0.2  # over all the steps of a round. The clip norm is the same, and so about that of one example's update
_MOMENTUM = 0.8
# The steps of all rounds add up to a length. Its inverse is the sum of one term for the examples' own scatter, and two
# that grow with the noise in a mean update and with its square.
_LONGEST, _A_NOISE, _A_VARIANCE = 20_000, 0.6, 5e-4
_STEADY_RATE = 100  # for phones with one example, above which the steps overshoot
_CONSTANT_RATE, _WORDS_RATE = 3, 4  # at most, and times that of the vector
_NAMED_RATE, _NAMED_LENGTH = 20, 1.5
_WORD = 6  # σ that a word's score must reach, for it to get weights
_HURDLE = 1.3  # σ that are taken off each weight of a word, since most of those are truly 0


@dataclass(frozen=True)
class _Trainers:
    count: float
    depth: float  # the mean root of their examples, by which their updates are stronger than those of one
    centre: Floats


def train(
    study: Study, keyboard: SuggestModel, encoder: EncoderName, in_use: InUse, rounds: int, steps: int, rho: float
) -> WordsModel:
    trainers, rho = _trainers(study, encoder, in_use, MEANS_SHARE * rho), (1 - MEANS_SHARE) * rho
    sigma, shares = study.sums.sigma(rho), unpack(keyboard.tables.shares)
    chosen = in_use.commonest(min(int(np.sum(in_use.scores > _WORD * max(sigma, 1))), MAX_WORDS))
    inputs = Inputs(encoder=encoder, words=tuple(word_list().words[at] for at in chosen), centre=pack(trainers.centre))
    common = min(len(shares), _COMMON)

    noise = max(sigma, 1) / trainers.count  # even without privacy, one phone's update is no fact about the others
    length = 1 / (trainers.depth / _LONGEST + noise / _A_NOISE + noise**2 / _A_VARIANCE / trainers.depth)
    rate = min(length * (1 - _MOMENTUM) / rounds, _STEADY_RATE / trainers.depth)
    rates = np.full((inputs.width, common + 2), rate)
    rates[CENTRED] = min(_CONSTANT_RATE, rate)
    # How far to trust what the words name is one number, which even a small cohort can learn.
    rates[CENTRED, NAMED] = min(_NAMED_RATE, (1 - _MOMENTUM) / rounds / noise * _NAMED_LENGTH)
    # A common word with a common emoji bends the loss more, and takes a shorter step.
    bend = np.outer(in_use.scores[chosen] / in_use.people, [*shares[:common], shares[common:].sum(), 0])
    rates[DENSE:] = 1 / (1 / (_WORDS_RATE * rate) + trainers.depth * bend)
    hurdles = _HURDLE * rates * study.sums.sigma(rho / rounds) / trainers.count / (1 - _MOMENTUM)
    hurdles[:DENSE] = 0

    def model(weights: Floats) -> WordsModel:
        bounded = pack(np.clip(weights, -MAX_WEIGHT, MAX_WEIGHT))
        return WordsModel(keyboard=keyboard, inputs=inputs, common=common, weights=bounded)

    def update(weights: Floats) -> WordsUpdate:
        rate = _LOCAL_RATE / steps
        return WordsUpdate(model=model(weights), local_steps=steps, learning_rate=rate, clip_norm=_LOCAL_RATE)

    def cleaned(weights: Floats, done: int) -> Floats:
        return np.asarray(np.sign(weights) * np.maximum(np.abs(weights) - hurdles.ravel() * done**0.5, 0))

    schedule, start = Schedule(rounds, 1 / _LOCAL_RATE, _MOMENTUM, max(1, rounds // 4)), np.zeros(rates.size)
    return model(average(study, NAMES[1], start, update, trainers.count, schedule, rho, rates.ravel().__mul__, cleaned))


def _trainers(study: Study, encoder: EncoderName, in_use: InUse, rho: float) -> _Trainers:
    guess = max(in_use.people * (1 - study.settings.holdout), 1)
    if not (total := study.sums.ask(NAMES[0], InputMeans(encoder=encoder, clip_norm=InputMeans.BOUND), rho)):
        return _Trainers(guess, 1, np.zeros(CENTRED))
    count = max(float(total.values[0]), 3 * total.sigma, 1)
    means, noise = total.values[1:] / count, (total.sigma / count) ** 2
    # The mean vector is short beside the noise in all its values, unless the cohort is large.
    trust = max(1 - CENTRED * noise / max(float(means[1:] @ means[1:]), 1e-12), 0)
    depth = float(np.clip(means[0] * ENCODED**0.5, 1, ENCODED**0.5))
    return _Trainers(count, depth, np.clip(trust * means[1:], -1, 1))
