"""When a node replies. It follows from the request and from what the node's owner declared, and never from its data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import singledispatch

from fedmoji.common.capacity import BATCH, Capacity
from fedmoji.common.networks import layers
from fedmoji.common.plan import Plan
from fedmoji.common.queries.atlas import Pairs
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.bundle import Bundle
from fedmoji.common.queries.cohort import Size
from fedmoji.common.queries.questions import Question
from fedmoji.common.queries.suggest import SCORED_OFFERS, SuggestHits, SuggestUpdate, TableCounts
from fedmoji.common.queries.trait import Linear, ModelQuery, Neural, Update
from fedmoji.common.queries.words import Company, InputMeans, WordScores, WordsHits, WordsUpdate
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.wire import Wire
from fedmoji.common.words_model import ENCODED

# In seconds. benchmarks/reply_time.py holds the worst phones that we know against these.
_FIXED = 0.35  # for the ledger, and for what a batch costs however small it is
_HANDOVER = 0.05
_A_PART = 0.02  # of a bundle: what its batch costs however small it is
_A_VALUE = 1e-7  # of the query's vector
_AN_EMOJI = 1e-7  # for one pass over a history
_A_LABEL = 1e-5  # to find the class of a value that no other phone has
_A_NAME = 5e-5, 5e-6, 2e-8  # of a class, to fold it and compare with it: for the name, a character and a phone
_AN_ACTIVATION = 5e-8  # of a layer, forward and back
_AN_OFFER = 1e-6  # of the keyboard, for one kind of emoji at one place
_FIRST_PASSES = 4  # a run's first release cuts the histories to its period, computes features and checks the labels
_PHRASES = 2e-3  # for one pass over all that a phone can keep of its words
_FUNCTION = 2e-3, 5e-7  # a user's own: for a call, and for an emoji


@dataclass(frozen=True)
class Schedule:
    """In seconds from the request. The worst case is done by `steady`.

    A machine that stalls gets as long again for its phones. Over that time the norm that its sum may have shrinks from
    its declared phones to zero, by one for each phone's allowance. With a sharp cut, one phone's delay could take all.
    """

    steady: float
    fading: float
    due: float  # when the reply leaves
    phones: int

    @classmethod
    def of(cls, query: Query, capacity: Capacity, opens: Plan | None) -> "Schedule":
        """`opens` is the plan, if this is the node's first work for it."""
        each = seconds(query, capacity.emoji)
        if opens:
            each += _FIRST_PASSES * _AN_EMOJI * capacity.emoji + _FIRST_PASSES * _A_LABEL * len(opens.labels)
            each += bool(opens.words) * (_PHRASES + _FIRST_PASSES * _AN_EMOJI * capacity.emoji)
        each += bool(query.code) * (_FUNCTION[0] + _FUNCTION[1] * capacity.emoji)
        phones, values = capacity.pace * capacity.phones * each, capacity.pace * _A_VALUE * query.dimension
        names = naming(query, capacity.phones) + (
            sum(naming(each, capacity.phones) for each in opens.labels) if opens else 0
        )
        steady = capacity.pace * (_FIXED + _empty_seats(query, capacity.phones) + names) + values + phones
        return cls(steady, phones, steady + phones + capacity.pace * _HANDOVER + values, capacity.phones)

    def room(self, elapsed: float) -> float:
        """In clip norms."""
        return math.inf if elapsed <= self.steady else self.phones * max(1 - (elapsed - self.steady) / self.fading, 0)


def naming(asked: Wire, phones: int) -> float:
    """For all the names in a query or a label. The server chooses how many there are, and how hard to fold."""
    if isinstance(asked, Bundle):
        return sum(naming(part.query, phones) for part in asked.members)
    batches = math.ceil(phones / BATCH)
    return sum(batches * (_A_NAME[0] + _A_NAME[1] * len(name)) + _A_NAME[2] * phones for name in _names(asked))


def _names(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Wire):
        yield from _names(tuple(getattr(value, field) for field in type(value).model_fields))
    elif isinstance(value, tuple):
        for each in value:
            yield from _names(each)


@singledispatch
def seconds(query: Query, emoji: int) -> float:
    """For one phone with so many emoji, at worst."""
    return 5e-5 + _AN_EMOJI * emoji


@seconds.register
def _(query: Size, emoji: int) -> float:
    return 5e-6 + _A_LABEL * len(query.labels)


@seconds.register
def _(query: Bundle, emoji: int) -> float:
    parts = [part.query for part in query.members]
    calls = max(sum(bool(part.code) for part in parts) - 1, 0)  # the schedule allows for one
    return sum(seconds(part, emoji) for part in parts) + calls * (_FUNCTION[0] + _FUNCTION[1] * emoji)


@seconds.register
def _(query: Question, emoji: int) -> float:
    selection, periods = query.selection, query.selection.period_count
    each = 5e-5 + _A_LABEL * (2 * len(selection.by) + len(selection.where)) + 5e-6 * periods + 3 * _AN_EMOJI * emoji
    # A function is called on each period's part of the history. The schedule allows for one call.
    return each + bool(query.code) * (periods * _AN_EMOJI / 4 * emoji + (periods - 1) * _FUNCTION[0])


@seconds.register
def _(query: Pairs, emoji: int) -> float:
    return 5e-5 + 35 * _AN_EMOJI * emoji  # a message of 20 kinds has 190 pairs


@seconds.register
def _(query: ModelQuery, emoji: int) -> float:
    steps = query.local_steps if isinstance(query, Update) else 1
    if isinstance(query.model, Linear):
        return 5e-5 + query.model.outputs * (1e-5 + 1e-7 * steps)
    size = len(query.model.weights + query.model.fixed)
    if query.model.layers is None:
        return steps * (5e-3 + 5e-9 * size)
    return steps * (1e-4 + 6e-9 * size + _AN_ACTIVATION * layers.activations(query.model.layers, query.model.inputs))


def _empty_seats(query: Query, phones: int) -> float:
    """A module is given blocks of one shape, and a few may be all but empty."""
    if isinstance(query, Bundle):
        return sum(_A_PART + _empty_seats(part.query, phones) for part in query.members)
    if not (isinstance(query, ModelQuery) and isinstance(query.model, Neural)):
        return 0
    block = 3e-2 + 1e-3 * len(query.model.layers or ()) + 5e-9 * len(query.model.weights + query.model.fixed)
    return min(phones, 8) * block * (query.local_steps if isinstance(query, Update) else 1)


@seconds.register
def _(query: TableCounts, emoji: int) -> float:
    return 5e-5 + 5 * _AN_EMOJI * emoji


@seconds.register
def _(query: SuggestUpdate, emoji: int) -> float:
    offers = query.examples * min(emoji, len(EMOJI))
    return 2e-3 + 2e-4 * query.local_steps + _AN_OFFER * offers + 5 * _AN_EMOJI * emoji


@seconds.register
def _(query: SuggestHits, emoji: int) -> float:
    return 2e-3 + _AN_OFFER * min(emoji**2, SCORED_OFFERS) + 15 * _AN_EMOJI * emoji


@seconds.register
def _(query: WordScores | InputMeans, emoji: int) -> float:
    return 2 * _PHRASES + 5 * _AN_EMOJI * emoji


@seconds.register
def _(query: Company, emoji: int) -> float:
    return (2 + 4 * query.reads_words) * _PHRASES + 8 * _AN_EMOJI * emoji


@seconds.register
def _(query: WordsUpdate | WordsHits, emoji: int) -> float:
    return 6 * _PHRASES + _AN_OFFER * ENCODED * min(emoji, len(EMOJI)) + 15 * _AN_EMOJI * emoji
