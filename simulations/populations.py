"""The phones of a simulation: from a file, from data frames, or synthetic."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import numpy as np

from fedmoji.client import prediction
from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.phones import NOT_GIVEN, Hosted, phone_ids
from fedmoji.client.read_options import Listener, ReadOptions
from fedmoji.client.roles import lots
from fedmoji.common.arrays import Integers, Words, offsets
from fedmoji.common.capacity import BATCH
from fedmoji.common.choices import EncoderName, WordsKept
from fedmoji.common.errors import UserError
from fedmoji.common.history import History
from fedmoji.common.labels import Label
from fedmoji.common.names import fold, nearest
from fedmoji.common.progress import Progress, silent, tell
from fedmoji.common.suggest_model import SHOWN, SuggestModel
from fedmoji.common.threads import single_threaded
from fedmoji.common.trait_model import TraitModel
from fedmoji.server.record import Source
from fedmoji.server.settings import Settings
from fedmoji.simulations import synthetic
from fedmoji.simulations.cores import side_by_side
from fedmoji.simulations.data_digest import digest_of
from fedmoji.simulations.staging import DEFAULT_PHONES, MAX_SYNTHETIC_PHONES

if TYPE_CHECKING:
    import pandas

_KEPT_WHOLE = 200_000  # synthetic phones, or 0.9 GB. The others' messages are made again if a task reads them
_FEW_PHONES = 200  # on a node
_FEW_NUMBERS = 12  # so many can be codes for classes, or the points of a scale

Place = str | PathLike[str]
S = TypeVar("S", bound=Settings)


class Phones:
    """People's emoji histories and labels, for a simulation. No word of any message is read, unless that is asked for.

    Make one with `read`, `from_frames` or `synthetic`. It keeps what runs compute from it, so a second run is faster.
    """

    users: Sequence[str]
    labels: Collection[str]  # the columns that a `Label` can name
    source: Source
    words: WordsKept | None = None

    def __init__(self) -> None:
        if type(self) is Phones:
            raise UserError("make phones with `Phones.read`, `Phones.from_frames` or `Phones.synthetic`")
        self._parts: Sequence[Hosted] = ()
        self._hosted: list[list[Hosted]] = []

    @staticmethod
    def read(
        path: Place,
        users: Place | None = None,
        *,
        columns: Sequence[str] | None = None,
        words: bool | WordsKept = False,
        **how: Any,
    ) -> "Phones":
        """From a table of messages, a chat export, or a folder of them. `users` is a table with a row for each user.

        `columns` are the labels to keep, by default all. `how` takes `me`, `timezone` and the other reading options.
        `words=True` also keeps what the task `Words` needs. "multilingual" takes that encoder, and "counts" none.
        """
        return Table(path, users, columns, words, how)

    @staticmethod
    def from_frames(
        messages: Any,
        users: Any = None,
        *,
        columns: Sequence[str] | None = None,
        words: bool | WordsKept = False,
        **how: Any,
    ) -> "Phones":
        """As `read`, from pandas, Polars or Arrow. `messages` has the columns user, time and text."""
        return Table(messages, users, columns, words, how)

    @staticmethod
    def synthetic(phones: int = DEFAULT_PHONES) -> "Phones":
        """Invented people, with the labels gender, language and age."""
        return Synthetic(phones)

    def __len__(self) -> int:
        return len(self.users)

    def __repr__(self) -> str:
        return f"Phones({len(self):,}{', synthetic' * (self.source == 'synthetic')}; labels: {list(self.labels)})"

    def history(self, user: str) -> History:
        """To try a function of your own on."""
        for part in self.parts():
            for phone in np.flatnonzero(part.ids == phone_ids([str(user)])).tolist():
                return part.histories[phone]
        raise UserError(f"`user={user}`: these phones have no such user")

    def inputs(self) -> "pandas.DataFrame":
        """The built-in inputs of a trait model, a row for each user."""
        from fedmoji.client.features import inputs
        from fedmoji.common.features import NAMES

        return self._frame([inputs(part.histories).astype(np.float32).toarray() for part in self.parts()], NAMES)

    # What a run and its results ask of the phones.

    @cached_property
    def digest(self) -> str:
        """Of all that a run can read of them, so it is for no result."""
        return digest_of(self.parts())

    @property
    def known(self) -> Mapping[str, tuple[str, ...]]:
        """The classes that are public, by folded label."""
        return {}

    def declaring(self, settings: S) -> S:
        """With what else is public of these phones."""
        return settings

    def check(self, labels: Sequence[Label]) -> Iterator[str]:
        """Refuses a label that they lack, and gives notes for the person running it."""
        for label in labels:
            if fold(label.name) not in self.labels:
                way_out = f"choose among {', '.join(self.labels)}" if self.labels else "give a table of `users=`"
                raise UserError(
                    f"{'the synthetic population has' if self.source == 'synthetic' else 'these phones have'} no label "
                    f"“{label.name}”; {nearest(label.name, self.labels, way_out)}"
                )
            if not label.classes and self._is_number(fold(label.name)):
                raise UserError(
                    f"“{label.name}” is a number with many values, which too few people share to compare. Cut it into "
                    "bins, such as `bins=18,30,50,100` (for a group, `group_bins=`), or name its `classes=`"
                )
        return (note for label in labels for note in self._unused_classes(label))

    def _unused_classes(self, label: Label) -> Iterator[str]:
        """A declared class that nobody has is most often mistyped. It is no error, which would depend on one user."""
        found = {code for part in self.labelled() for code in np.unique(part.among(label.name, label.classes or ()))}
        absent = (name for code, name in enumerate(label.classes or ()) if code not in found)
        return (f"Nobody has “{name}” in the column “{label.name}”." for name in absent)

    def require_words(self, wanted: WordsKept | None) -> None:
        if wanted and self.source == "synthetic" and not self.words:
            raise UserError("`tasks=`: synthetic people write no words; give messages of real ones with `data=`")
        if wanted and not (self.words and wanted in ("counts", self.words)):
            raise UserError(
                f"`phones=`: a task needs their words; read them with `words={wanted == 'english' or repr(wanted)}`"
            )

    def _is_number(self, label: str) -> bool:
        attributes = [part.shared[label] for part in self.labelled()]
        numbers = np.concatenate([[], *(each.numbers[each.codes != NOT_GIVEN] for each in attributes)])
        known = numbers[np.isfinite(numbers)]
        return len(known) > len(numbers) / 2 and len(np.unique(known)) > _FEW_NUMBERS

    def hosted(self, nodes: int, progress: Progress = silent) -> list[list[Hosted]]:
        """For each node, its phones."""
        if len(self._hosted) != nodes:
            self._hosted = spread(self._parts, nodes) if self._parts else self._made(nodes, progress)
            self._parts = [part for phones in self._hosted for part in phones]
        return self._hosted

    def on_node(self, partition: int, nodes: int) -> list[Hosted]:
        return self.hosted(nodes)[partition]

    def parts(self, progress: Progress = silent) -> Sequence[Hosted]:
        if not self._parts:
            self.hosted(1, progress)
        return self._parts

    def labelled(self) -> Sequence[Hosted]:
        """For what only counts the values of their labels."""
        return self.parts()

    @single_threaded()
    def probabilities(self, model: TraitModel) -> "pandas.DataFrame":
        return self._frame([prediction.probabilities(model, part) for part in self.parts()], model.classes)

    @single_threaded()
    def suggestions(self, model: SuggestModel) -> "pandas.DataFrame":
        keyboard, layout, rows = Keyboard(model), model.tables.layout, []
        for part in self.parts():
            label, group = part.among(layout.label, layout.classes), part.among(layout.group, layout.groups)
            rows.append(np.array(keyboard.emoji, object)[keyboard.next_rows(part.histories, label, group)])
        return self._frame(rows, range(1, SHOWN + 1))

    def _made(self, nodes: int, progress: Progress) -> list[list[Hosted]]:
        return [[] for _ in range(nodes)]

    def _frame(self, rows: Sequence[np.ndarray], columns: Sequence[Any]) -> "pandas.DataFrame":
        """From rows in the order of `parts`."""
        import pandas

        ids = np.concatenate([part.ids for part in self.parts()])
        order = np.argsort(ids)
        own = order[np.searchsorted(ids, phone_ids(self.users), sorter=order)]
        return pandas.DataFrame(np.concatenate(rows)[own], pandas.Index(self.users, name="user"), list(columns))


class Table(Phones):
    def __init__(
        self, data: Any, users: Any, columns: Sequence[str] | None, words: bool | WordsKept, how: Mapping[str, Any]
    ) -> None:
        from fedmoji.client.readers import read

        super().__init__()
        if words not in (False, True, "counts", *get_args(EncoderName)):
            raise UserError(f"`words=`: give True, False, 'multilingual' or 'counts', not {words!r:.40}")
        self.options, self.words = ReadOptions.named(how), "english" if words is True else words or None
        listening = replace(self.options, listener=listener_for(self.words))
        reading = read(data, listening, users=users, columns=[columns] if isinstance(columns, str) else columns)
        for note in reading.notes:
            tell(note)
        self.data = Path(data) if isinstance(data, str | PathLike) else None  # a frame's text is not held on to
        self.users, self.labels, self._unusable = reading.messages.users, list(reading.shared), reading.unusable
        self.source = "synthetic" if reading.synthetic else "table"
        self._parts = [reading.phones(listening.listener)]

    def check(self, labels: Sequence[Label]) -> Iterator[str]:
        for label in labels:
            if fold(label.name) in self._unusable:
                raise UserError(self._unusable[fold(label.name)])
        return super().check(labels)


def listener_for(words: WordsKept | None) -> Listener | None:
    if not words:
        return None
    from fedmoji.client.words.reduction import Reduction

    return Reduction(words)


class Synthetic(Phones):
    source = "synthetic"
    labels = (synthetic.LABEL, synthetic.GROUP, synthetic.NUMBER)

    def __init__(self, phones: int) -> None:
        if not isinstance(phones, int | np.integer) or not 1 <= phones <= MAX_SYNTHETIC_PHONES:
            raise UserError(f"`phones=`: must be a whole number from 1 to {MAX_SYNTHETIC_PHONES:,}, not {phones}")
        super().__init__()
        self._count = int(phones)

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[Any, ...]:
        return Synthetic, (self._count,)

    @cached_property
    def users(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(map(synthetic.user_id, range(self._count)))

    @property
    def digest(self) -> str:
        return f"{self._count} synthetic"

    @property
    def known(self) -> Mapping[str, tuple[str, ...]]:
        return {synthetic.LABEL: synthetic.CLASSES, synthetic.GROUP: synthetic.GROUPS}

    def _is_number(self, label: str) -> bool:
        return label == synthetic.NUMBER

    def _unused_classes(self, label: Label) -> Iterator[str]:
        return iter(())

    def declaring(self, settings: S) -> S:
        size = settings.expected_phones or self._count
        return replace(settings, expected_phones=size, period=settings.period or synthetic.PERIOD)

    def on_node(self, partition: int, nodes: int) -> list[Hosted]:
        """A node generates its own phones, from their indices."""
        own = np.flatnonzero(homes(self._ids, nodes) == partition)
        return [synthetic.generate(own[start : start + BATCH]) for start in range(0, len(own), BATCH)]

    @cached_property
    def _ids(self) -> Words:
        return synthetic.ids(self._count)

    def _made(self, nodes: int, progress: Progress) -> list[list[Hosted]]:
        """In the order of the nodes. Those with few phones share a call, which costs as much as many phones."""
        home = homes(self._ids, nodes)
        order, ends = np.lexsort((self._ids, home)), np.cumsum(np.bincount(home))
        apart = self._count >= _FEW_PHONES * nodes
        blocks = filter(len, np.split(order, ends[:-1]) if apart else [order])
        calls = [part for block in blocks for part in np.array_split(block, -(-len(block) // BATCH))]
        starts = offsets(np.array([len(indices) for indices in calls]))

        def made(call: int) -> list[list[Hosted]]:
            make = synthetic.summarised if apart and starts[call] >= _KEPT_WHOLE else synthetic.generate
            return spread([make(calls[call])], nodes)

        hosted: list[list[Hosted]] = [[] for _ in range(nodes)]
        progress("Generating synthetic phones", 0, self._count)
        for done, found in zip(starts[1:].tolist(), side_by_side(made, range(len(calls))), strict=True):
            for own, parts in zip(hosted, found, strict=True):
                own += parts
            progress("Generating synthetic phones", done, self._count)
        return hosted


def homes(ids: Words, nodes: int) -> Integers:
    """The node of each phone."""
    return (lots(ids, b"", b"node") * nodes).astype(int)


def spread(phones: Sequence[Hosted], nodes: int) -> list[list[Hosted]]:
    """For each node, its phones. Their order follows from their ids, and not from a table's."""
    hosted: list[list[Hosted]] = [[] for _ in range(nodes)]
    for part in phones:
        home = homes(part.ids, nodes)
        order = np.lexsort((part.ids, home))
        if 0 < len(part) <= BATCH and home.min() == home.max() and (np.diff(order) > 0).all():
            hosted[home[0]].append(part)
            continue
        for own in filter(len, np.split(order, np.flatnonzero(np.diff(home[order])) + 1)):
            hosted[home[own[0]]] += [part.take(own[start : start + BATCH]) for start in range(0, len(own), BATCH)]
    return hosted
