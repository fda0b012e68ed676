from fedmoji.common.queries.own import Breakdown
from fedmoji.common.queries.questions import Measure, QuestionBins, QuestionMoments, QuestionRanks, Selection
from fedmoji.common.vocabulary import INDEX

_EMOJI = tuple(sorted(INDEX[emoji] for emoji in ("😂", "❤️")))
_GENDER = Breakdown(label="gender", classes=("female", "male"))
_AGE = Breakdown(label="age", classes=("[0, 40)", "[40, 99]"))
_PERIODS = ((0, 20_088), (20_089, 20_200), (20_201, 65_535))
_EVERYTHING = Selection(
    by=(_GENDER,),
    joined=((0, 20_089), (20_090, 65_535)),
    where=(Breakdown(label="language", classes=("en", "es")),),
    periods=_PERIODS,
    hours=tuple(range(20)),
    weekdays=(0, 1, 2, 3, 5),
)
_SHARE, _OWN = Measure(kind="share", emoji=_EMOJI), Measure(kind="function", function="count", low=0, high=10)

EXAMPLES = [
    QuestionMoments(measure=_SHARE, selection=_EVERYTHING, pairs=((0, 1), (1, 2))),
    QuestionMoments(measure=Measure(kind="used"), selection=Selection(by=(_GENDER, _AGE)), numbers=(1,)),
    QuestionMoments(measure=_OWN, selection=Selection(by=(_GENDER,), periods=_PERIODS)),
    QuestionBins(measure=Measure(kind="rate", emoji=_EMOJI), selection=_EVERYTHING, cuts=(0.1, 0.5)),
    QuestionRanks(measure=_SHARE, selection=Selection(periods=_PERIODS)),
]
