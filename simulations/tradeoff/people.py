"""The phones of a sweep, and the nested cohorts drawn from them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from fedmoji.client.phones import NOT_GIVEN, Phones
from fedmoji.client.roles import evaluators, lots
from fedmoji.common.arrays import Integers, Mask, Words
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold
from fedmoji.common.progress import Progress
from fedmoji.common.queries.base import MAX_CLASSES, MAX_GROUPS
from fedmoji.common.wire import MAX_NAME
from fedmoji.server.settings import Settings
from fedmoji.simulations import synthetic
from fedmoji.simulations.baselines.examples import Examples, examples_of
from fedmoji.simulations.baselines.text import word_counts
from fedmoji.simulations.populations import Synthetic, Table
from fedmoji.simulations.tradeoff.sweep import FEWEST_PHONES, Sweep

MOST_EXTRA = 10_000  # synthetic phones beyond the largest cohort, which make the scores steadier
_COMMON = 0.01  # of the phones with a value: a rarer one is no class or group, unless declared
_FEWEST_IN_A_CLASS = 5


@dataclass(frozen=True, eq=False)
class People:
    parts: Sequence[Phones]
    settings: Settings  # with the classes and groups declared
    sizes: tuple[int, ...]
    examples: Examples | None  # for the task `trait`
    order: Words  # ids: a cohort is the first so many

    def cohort(self, size: int) -> list[Phones]:
        return [part.take(np.flatnonzero(self._among(part.ids, size))) for part in self.parts]

    def split(self, size: int, secret: bytes) -> tuple[Examples, Examples]:
        """The cohort's trainers, and the phones that train in no cohort: every size is scored on the same ones."""
        assert self.examples is not None
        ids = self.examples.ids
        held_out = evaluators(ids, secret, self.settings.holdout) | ~self._among(ids, self.sizes[-1])
        return self.examples.take(self._among(ids, size) & ~held_out), self.examples.take(held_out)

    def digest(self) -> str:
        """Changes with anything in the data that a trial reads."""
        arrays: list[np.ndarray] = []
        for part in self.parts:
            arrays += [part.ids, *(getattr(part.histories, each.name) for each in fields(part.histories))]
            arrays += [np.array([*shared.values, ""])[shared.codes] for shared in part.shared.values()]
        if self.examples is not None and self.examples.words is not None:
            arrays += [self.examples.words.indices, self.examples.words.data]
        digest = hashlib.sha256()
        for array in arrays:
            digest.update(array.tobytes())
        return digest.hexdigest()

    def _among(self, ids: Words, size: int) -> Mask:
        return np.isin(ids, self.order[:size])


def gather(sweep: Sweep, progress: Progress, tell: Callable[[str], None]) -> People:
    """`tell` gets notes for the person running it."""
    population, settings = sweep.population, sweep.settings
    if isinstance(population, Synthetic):
        assert sweep.sizes is not None
        sizes, parts = sweep.sizes, _generated(population.phones + min(2 * population.phones, MOST_EXTRA), progress)
        order = np.concatenate([part.ids for part in parts])
    else:
        progress("Reading the data", 0, 1)
        phones, notes = population.read(settings)
        progress("Reading the data", 1, 1)
        for note in notes:
            tell(note)
        settings, sizes, parts = _declared(population, phones, settings), _sizes(sweep, len(phones)), [phones]
        order = phones.ids[np.argsort(lots(phones.ids, b"%d" % (sweep.split_seed or 0), b"cohort"), kind="stable")]
    if settings.days:
        parts = [replace(part, histories=part.histories.between(*settings.days)) for part in parts]

    examples = None
    if "trait" in settings.chosen_tasks:
        progress("Computing the features", 0, 1)
        examples = examples_of(parts, settings)
        if isinstance(population, Table):
            _require_two_classes(population, examples.labels, settings)
            examples = replace(examples, words=word_counts(population, examples.ids, settings.days))
        progress("Computing the features", 1, 1)
    return People(parts, settings, sizes, examples, order)


def _generated(count: int, progress: Progress) -> list[Phones]:
    parts = []
    progress("Generating synthetic phones", 0, count)
    for part in synthetic.batches(count):
        parts.append(part)
        progress("Generating synthetic phones", sum(map(len, parts)), count)
    return parts


def _sizes(sweep: Sweep, users: int) -> tuple[int, ...]:
    assert isinstance(sweep.population, Table)
    data = sweep.population.data
    if users < FEWEST_PHONES:
        raise UserError(f"{data}: a sweep needs {FEWEST_PHONES} users or more, and this has {users}; bring more")
    if sweep.sizes and sweep.sizes[-1] > users:
        raise UserError(f"{data}: it has {users:,} users, fewer than --phones {sweep.sizes[-1]}; ask for fewer")
    return sweep.sizes or tuple(size for size in (users // 5, users) if size >= FEWEST_PHONES)


def _declared(table: Table, phones: Phones, settings: Settings) -> Settings:
    """As a real federation must, every run of the sweep is told its classes and groups."""
    if settings.label and not settings.classes:
        classes = _common_names(phones, settings.label, MAX_CLASSES)
        if len(classes) < 2:
            raise UserError(
                f"{table.users or table.data}: the column “{settings.label}” has no two values that "
                f"{_FEWEST_IN_A_CLASS} users share; choose another --label, or name the --classes"
            )
        settings = settings.changed(classes=classes)
    if settings.group and not settings.groups:
        groups = _common_names(phones, settings.group, MAX_GROUPS)
        settings = settings.changed(groups=groups) if groups else settings.changed(group=None)
    return settings


def _common_names(phones: Phones, column: str, most: int) -> tuple[str, ...]:
    attribute = phones.shared[fold(column)]
    spellings = Counter(attribute.values[code] for code in attribute.codes if code != NOT_GIVEN)
    usual = {fold(spelling): spelling for spelling, _ in reversed(spellings.most_common())}
    counts = Counter(usual[fold(spelling)] for spelling in spellings.elements())
    least = max(_FEWEST_IN_A_CLASS, _COMMON * counts.total())
    return tuple(sorted(name for name, count in counts.most_common(most) if count >= least and len(name) <= MAX_NAME))


def _require_two_classes(table: Table, labels: Integers, settings: Settings) -> None:
    if len(np.unique(labels)) < 2:
        raise UserError(
            f"{table.data}: fewer than two classes of “{settings.label}” have users with enough emoji; "
            "check --classes, --period and --min-emoji-messages"
        )
