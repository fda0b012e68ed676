"""The queries that read words. They name words of the public list, and a phone without words answers with zeros."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field

from fedmoji.common.choices import EncoderName
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.questions import Spans
from fedmoji.common.queries.suggest import OUTCOMES
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.wire import Many, ascending
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import CENTRED, MAX_WORDS, WordsModel

MAX_SUBJECTS, MAX_COMPANIONS, MAX_COMPARED = 200, 300, 2
MAX_STEPS = 4  # more could let the rounding of one phone's arithmetic grow

PARTS = ("after_words", "first_of_message")
ROWS = ("model", "without_words")


def _listed(words: tuple[int, ...]) -> tuple[int, ...]:
    if words and not 0 <= words[0] <= words[-1] < len(word_list()):
        raise ValueError("a word is not on the list")
    return words


Emoji = Annotated[Many[Annotated[int, Field(ge=0, lt=len(EMOJI))]], AfterValidator(ascending)]
Listed = Annotated[Many[int], Field(max_length=MAX_WORDS), AfterValidator(ascending), AfterValidator(_listed)]


class Company(Query):
    """What stands with some emoji, in each period or in all: other emoji of the message, or the words near them.

    By period and emoji, a phone has a weight, which grows with the root of its uses. It writes that weight, and then
    that weight times the part of those uses that had each companion. The whole is scaled to a norm of 1.
    """

    OWN_WEIGHT: ClassVar[float] = 0.4

    emoji: Annotated[Emoji, Field(min_length=2, max_length=MAX_SUBJECTS)]
    companions: Annotated[Emoji, Field(max_length=MAX_COMPANIONS)] = ()
    words: Listed = ()
    periods: Annotated[Spans, Field(max_length=MAX_COMPARED)] = ()

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.periods) or 1, len(self.emoji), 1 + len(self.companions) + len(self.words)

    @property
    def dimension(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2]

    @property
    def reads_words(self) -> bool:
        return bool(self.words)


class _OfWords(Query):
    @property
    def reads_words(self) -> bool:
        return True


class WordScores(_OfWords):
    """A count of the phone, and how much it uses each word of the list near emoji, with a norm of 1 in all."""

    COUNT_WEIGHT: ClassVar[float] = 0.2

    @property
    def dimension(self) -> int:
        return 1 + len(word_list())


class InputMeans(_OfWords):
    """A count of the phone, the root of its part of the most examples, and the means of their vectors and dates."""

    audience: ClassVar[Audience] = Audience.TRAINERS
    BOUND: ClassVar[float] = 2.001  # each of the four has a norm of 1 at most

    encoder: EncoderName

    @property
    def dimension(self) -> int:
        return 2 + CENTRED


class WordsUpdate(_OfWords):
    """The change in the layer after some steps of gradient descent on the phone's encoded spots."""

    audience: ClassVar[Audience] = Audience.TRAINERS
    travels_alone: ClassVar[bool] = True

    clip_norm: Annotated[float, Field(ge=1e-2, le=1e2)] = 1.0
    model: WordsModel
    local_steps: Annotated[int, Field(ge=1, le=MAX_STEPS)]
    learning_rate: Annotated[float, Field(ge=1e-2, le=0.5)]

    @property
    def dimension(self) -> int:
        return self.model.inputs.width * self.model.outputs


class WordsHits(_OfWords):
    """Of the emoji that a phone typed straight after words, the shares in the cells [part, row, outcome].

    Then, for each of the commonest emoji, the shares where it was first and right, first and wrong, and typed but
    not first.
    """

    audience: ClassVar[Audience] = Audience.EVALUATORS
    CELLS: ClassVar[int] = len(PARTS) * len(ROWS) * len(OUTCOMES)
    BOUND: ClassVar[float] = (len(PARTS) * len(ROWS) + 2) ** 0.5

    model: WordsModel

    @property
    def dimension(self) -> int:
        return self.CELLS + 3 * self.scored

    @property
    def scored(self) -> int:
        return min(self.model.common, 20)
