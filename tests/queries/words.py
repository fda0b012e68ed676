import numpy as np

from fedmoji.common.queries.bundle import Bundle, Part
from fedmoji.common.queries.cohort import Size
from fedmoji.common.queries.questions import Measure, QuestionMoments, Selection
from fedmoji.common.queries.words import Company, InputMeans, WordScores, WordsHits, WordsUpdate
from fedmoji.common.vocabulary import INDEX
from fedmoji.common.wire import pack
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import CENTRED, Inputs, WordsModel
from tests.queries.suggest import random_model

WORDS = ("so", "happy", "pizza", "moon", "lol", "a word of another release")
HALVES = ((20089, 20269), (20270, 20453))  # of 2025


def random_words_model(spread=1.0, date="early", common=5):
    random = np.random.default_rng(0)
    inputs = Inputs(encoder="english", words=WORDS, centre=pack(random.normal(0, 0.02, CENTRED)))
    weights = pack(random.uniform(-spread, spread, inputs.width * (common + 2)))
    return WordsModel(keyboard=random_model(date), inputs=inputs, common=common, weights=weights)


def emoji_of(*emoji):
    return tuple(sorted(INDEX[each] for each in emoji))


def listed(*words):
    return tuple(sorted(word_list().index[each] for each in words))


EXAMPLES = [
    WordScores(),
    InputMeans(encoder="english", clip_norm=InputMeans.BOUND),
    WordsUpdate(model=random_words_model(), local_steps=1, learning_rate=0.2, clip_norm=0.2),
    WordsUpdate(model=random_words_model(100, "none", 8), local_steps=4, learning_rate=0.5, clip_norm=0.01),
    WordsHits(model=random_words_model(), clip_norm=WordsHits.BOUND),
    Company(emoji=emoji_of("😂", "❤️", "⚽"), companions=emoji_of("😂", "❤️", "😭"), periods=HALVES),
    Company(emoji=emoji_of("😂", "❤️", "⚽"), companions=emoji_of("😂"), words=listed(*WORDS[:5])),
    QuestionMoments(measure=Measure(kind="slang"), selection=Selection(periods=HALVES, joined=HALVES)),
    QuestionMoments(measure=Measure(kind="rate", of_sharers=True)),
    Bundle(parts=(Part.of(Size(), 0.6), Part.of(WordScores(), 0.8))),
]
