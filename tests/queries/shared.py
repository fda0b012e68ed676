from fedmoji.common import features
from fedmoji.common.queries import atlas
from fedmoji.common.queries.bundle import Bundle, EvaluatorsBundle, Part, TrainersBundle
from fedmoji.common.queries.cohort import Size
from fedmoji.common.queries.own import Vector
from fedmoji.common.queries.scores import EmojiScores, TrainerScores
from fedmoji.common.queries.trait import Confusion, Linear, Summaries
from fedmoji.common.vocabulary import INDEX
from fedmoji.common.wire import pack
from tests.queries.core import READS, SCALING, network, update

_COUNT = features.SUMMARIES.shape[1]
_SUMMARIES = Summaries(usual=pack([0.1] * _COUNT), centre=pack(range(_COUNT)), scale=pack([0.3] * _COUNT))
SUMMARISED = Linear(
    scaling=SCALING,
    summaries=_SUMMARIES,
    outputs=2,
    weights=pack([(at % 7 - 3) / 10 for at in range(2 * Linear.rows(SCALING, _SUMMARIES))]),
)
RATE = atlas.CappedRate(centre=0.075, count_weight=0.2)
USED = atlas.UsedBeyond(emoji=tuple(sorted(INDEX[each] for each in "😂😭⚽")), expected=(0.1, 0.5, 0.5), clip_norm=1.2)
BY_CLASS = TrainerScores(label="gender", classes=("female", "male"), square_weight=0.3, clip_norm=1.07)

EXAMPLES = [
    EmojiScores(),
    EmojiScores(min_emoji_messages=2, clip_norm=0.5),
    BY_CLASS,
    update(SUMMARISED, 1, 1, clip_norm=0.1),
    update(SUMMARISED, 4, 5),
    Bundle(parts=(Part.of(RATE, 1),), filler=Part.of(USED, 1)),
    Bundle(parts=(Part.of(Size(), 1), Part.of(atlas.Habits(), 1)), filler=Part.of(USED, 0.5)),  # too much weight
    TrainersBundle(
        parts=(
            Part.of(BY_CLASS, 0.6),
            Part.of(update(network(0), 1, 1, clip_norm=0.1), 0.6),
            Part.of(Vector(function="counts", size=3, clip_norm=1.5), 0.5),
        )
    ),
    EvaluatorsBundle(parts=(Part.of(Confusion(**READS, model=SUMMARISED), 0.8), Part.of(RATE, 0.6))),
]
