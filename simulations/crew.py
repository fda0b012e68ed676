"""Lets simulated nodes work at the same time, as real ones do. Each gets the very sum that it would compute alone."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, takewhile

from fedmoji.client.batch import Batch
from fedmoji.client.contribution import clipped_sum, rounded
from fedmoji.client.phones import Hosted
from fedmoji.client.work import Direct, Work
from fedmoji.common.arrays import Floats, Words
from fedmoji.common.code import Code
from fedmoji.common.queries.atlas import Tally
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.bundle import Bundle
from fedmoji.common.queries.questions import Question
from fedmoji.common.queries.scores import EmojiScores
from fedmoji.common.queries.trait import InputMean
from fedmoji.simulations.cores import side_by_side

_WORTH_A_THREAD = 20_000  # emoji messages in a batch. With fewer, the time goes to Python, which takes turns
_AT_ONCE = 2**24  # values in the sums that wait for their nodes to be asked


def for_each(query: Query, work: Callable[[Query, Batch], Floats], batches: Sequence[Batch]) -> Iterator[Floats]:
    """In order, and on all cores where that is safe and quicker."""
    each = partial(work, query)
    in_threads = len(batches) > 1 and _large(batches) and _gains(query)
    return side_by_side(each, batches) if in_threads else map(each, batches)


def _large(parts: Sequence[Batch | Hosted]) -> bool:
    return sum(int(part.histories.message_start[-1]) for part in parts) > _WORTH_A_THREAD * len(parts)


def _gains(query: Query) -> bool:
    """These pass over whole histories in a few long steps. Training takes many short ones, and threads only slow it.

    A user's code need not be safe in threads.
    """
    if query.code or query.reads_words:
        return False
    if isinstance(query, Bundle):
        return all(_gains(part.query) for part in query.members)
    return isinstance(query, Tally | Question | EmojiScores | InputMean)


class Crew:
    """The nodes are asked in turn. So the first to be asked has the sums of the next large ones made too."""

    def __init__(self, hosted: Sequence[Sequence[Hosted] | None], code: Code) -> None:
        self._nodes = [Direct(phones or (), code) for phones in hosted]
        self._hosts = {node for node, phones in enumerate(hosted) if phones is not None}
        self._asked: object = None
        self._sums: dict[int, Words] = {}

    def hosting(self, node: int) -> Direct | None:
        return _Member(self._nodes[node], partial(self._sum_of, node)) if node in self._hosts else None

    def _sum_of(self, node: int, work: Work) -> Words:
        assert work.standing.ids is None, "a simulated node's phones do not change"
        asked = work.plan, work.query, work.standing.role_secret, work.role  # all that a sum follows from
        if node not in self._sums or asked != self._asked:
            query = work.query
            later = self._nodes[node + 1 : node + _AT_ONCE // query.dimension] if _gains(query) else []
            joining = takewhile(lambda each: _large(each.phones), later)
            own = [each.batches(work) for each in (self._nodes[node], *joining)]
            sums = for_each(query, clipped_sum, [batch for batches in own for batch in batches])
            self._asked = asked
            self._sums = {at: rounded(query, islice(sums, len(batches))) for at, batches in enumerate(own, node)}
        return self._sums.pop(node)


class _Member(Direct):
    def __init__(self, alone: Direct, summed: Callable[[Work], Words]) -> None:
        super().__init__(alone.phones, alone.code)
        self._summed = summed

    def begin(self) -> Callable[[Work], Words]:
        return self._summed
