"""What a question can measure of each person."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.choices import WordsKept
from fedmoji.common.errors import UserError
from fedmoji.common.history import History, tried
from fedmoji.common.options import ANY_CASE
from fedmoji.common.queries.questions import Measure
from fedmoji.common.vocabulary import SKIN_TONES
from fedmoji.server.questions.means import Measured
from fedmoji.server.questions.sets import listed_emoji, members
from fedmoji.server.report.wording import listed
from fedmoji.server.study import Study

_NAMED = 6  # emoji or sets, in a heading


def _rising(bounds: tuple[float, float]) -> tuple[float, float]:
    if not 0 < bounds[1] - bounds[0] < math.inf:
        raise ValueError("give the least and the greatest value that counts, such as (0, 1)")
    return bounds


def _of_a_share(bounds: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= bounds[0] < bounds[1] <= 1:
        raise ValueError("give the least and the greatest share that counts, from 0 to 1, such as (0, 0.25)")
    return bounds


Emoji = Annotated[str | Sequence[str], BeforeValidator(listed_emoji)]
AnyEmoji = Annotated[
    str | Sequence[str] | None, BeforeValidator(lambda given: given if given is None else listed_emoji(given))
]
Among = Annotated[Literal["messages", "emoji messages"], ANY_CASE]
ShareBounds = Annotated[tuple[float, float], AfterValidator(_of_a_share)]


@dataclass(frozen=True)
class _OfEmoji(Measured):
    emoji: AnyEmoji = None

    def measure(self, study: Study) -> Measure:
        (low, high), emoji = self.limits, members(self.emoji or ())
        return Measure(kind=self.kind, emoji=emoji, plain=self._among == "messages", low=low, high=high)  # type: ignore[arg-type]

    @property
    def limits(self) -> tuple[float, float]:
        return getattr(self, "bounds", (0, 1))

    def cautions(self, study: Study) -> Iterator[str]:
        yield from super().cautions(study)
        for name in (name for name in self.emoji or () if not SKIN_TONES.isdisjoint(name)):
            yield f"Phones keep no skin tones, so {name} stands for all of them."

    @property
    def _among(self) -> str:
        return getattr(self, "among", "emoji messages")

    @property
    def _it(self) -> str:
        names = list(self.emoji or ["an emoji"])
        return listed(names[:_NAMED] + [f"{len(names) - _NAMED} more"] * (len(names) > _NAMED), "or")

    @property
    def _who(self) -> str:
        who = f"Those with {'a message' if self._among == 'messages' else 'an emoji'} in the period count."
        return who + _share_capped(self.limits)


@dataclass(frozen=True)
class Share(_OfEmoji):
    """The mean, over people with an emoji, of the share of their emoji that are these.

    `emoji` is one, a list, or a set: hearts, faces, positive, negative, or one of Unicode's groups, such as flags.
    """

    kind: ClassVar[str] = "share"

    emoji: Emoji = ()
    _: KW_ONLY
    bounds: ShareBounds = (0, 1)

    @property
    def subject(self) -> str:
        return f"the share of {self._it}"

    @property
    def meaning(self) -> str:
        return f"A person's value is the share of their emoji that are {self._it}. {self._who}"


@dataclass(frozen=True)
class Rate(_OfEmoji):
    """The mean, over people with a message, of the share of their messages that hold one of these emoji, or any."""

    kind: ClassVar[str] = "rate"

    _: KW_ONLY
    among: Among = "messages"
    bounds: ShareBounds = (0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_emoji(self.emoji, self.among)
        if self.hours and self.among == "messages":
            raise UserError(
                "`hours=`: a phone keeps the hour only of its messages with emoji, so it has no rate among all by "
                "hour; name some emoji and give `among=emoji messages`, or ask for a share"
            )

    @property
    def subject(self) -> str:
        return f"the rate of {self.among} with {self._it}"

    @property
    def meaning(self) -> str:
        return f"A person's value is the share of their {self.among} that hold {self._it}. {self._who}"


@dataclass(frozen=True)
class Used(_OfEmoji):
    """The share of the people with a message who typed one of these emoji, or any."""

    kind: ClassVar[str] = "used"
    usual_spread: ClassVar[float] = 0.5

    _: KW_ONLY
    among: Among = "messages"

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_emoji(self.emoji, self.among)

    @property
    def subject(self) -> str:
        return f"the people who typed {self._it}"

    @property
    def meaning(self) -> str:
        return f"A person's value is 1 if they typed {self._it}, and else 0. {self._who}"


@dataclass(frozen=True, kw_only=True)
class Slang(Measured):
    """The mean, over people who share their words, of the share of their messages with slang such as lol or omg."""

    kind: ClassVar[str] = "slang"

    bounds: ShareBounds = (0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hours:
            raise UserError(
                "`hours=`: a phone keeps the hour only of its messages with emoji, so not that of its slang"
            )

    def measure(self, study: Study) -> Measure:
        return Measure(kind="slang", low=self.bounds[0], high=self.bounds[1])

    def personal(self, study: Study) -> None:
        """A volunteer's own figures are drawn from emoji alone."""

    @property
    def words(self) -> WordsKept:
        return "counts"

    @property
    def limits(self) -> tuple[float, float]:
        return self.bounds

    @property
    def subject(self) -> str:
        return "the rate of messages with slang"

    @property
    def meaning(self) -> str:
        who = "Those who share their words and have a message in the period count."
        return f"A person's value is the share of their messages with slang. {who}{_share_capped(self.bounds)}"


@dataclass(frozen=True)
class Mean(Measured):
    """The mean over people of `function(history)`, which is given the part of a history that the question takes.

    A value outside `bounds` counts as the nearer bound, and the noise grows with their distance. A phone with no emoji
    message, or whose value is None or NaN, is skipped.
    """

    kind: ClassVar[str] = "mean"

    function: Callable[[History], float | None]
    bounds: Annotated[tuple[float, float], AfterValidator(_rising)]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            for value in tried(self.function, "function"):
                np.asarray(value, float).reshape(1)
        except (ValueError, TypeError):
            raise UserError(f"`function=`: it must give one number or None, not {value!r:.60}") from None

    def measure(self, study: Study) -> Measure:
        function, (low, high) = study.name_of(self.function), self.bounds
        return Measure(kind="function", function=function, plain=not self.hours, low=low, high=high)

    @property
    def limits(self) -> tuple[float, float]:
        return self.bounds

    @property
    def unit(self) -> str:
        return "share" if self.bounds == (0, 1) else "value"

    @property
    def subject(self) -> str:
        name = getattr(self.function, "__name__", "")
        return f"the mean of {name}" if name.isidentifier() else self.name or "the mean"

    @property
    def meaning(self) -> str:
        return f"A person's value comes from the study's own function.{_capped(self.bounds)}"


def _capped(bounds: tuple[float, float]) -> str:
    return " A value outside {:g} to {:g} counts as the nearer of those.".format(*bounds)


def _share_capped(bounds: tuple[float, float]) -> str:
    return _capped(bounds) * (bounds != (0, 1))


def _require_emoji(emoji: object, among: str) -> None:
    if not emoji and among != "messages":
        raise UserError("`among=`: every emoji message holds an emoji; name some with `emoji=`")
