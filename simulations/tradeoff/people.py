"""The phones of a sweep, and the nested cohorts drawn from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.client.roles import evaluators, lots
from fedmoji.common.arrays import Mask, Words
from fedmoji.common.errors import UserError
from fedmoji.common.labels import MAX_CLASSES
from fedmoji.common.names import MAX_NAME, fold
from fedmoji.common.progress import Display, tell
from fedmoji.server.agenda import Agenda
from fedmoji.server.settings import Settings
from fedmoji.simulations import synthetic
from fedmoji.simulations.baselines.examples import Examples, examples_for
from fedmoji.simulations.baselines.text import word_counts
from fedmoji.simulations.data_digest import digest_of
from fedmoji.simulations.populations import Phones, Synthetic, Table
from fedmoji.simulations.tradeoff.grid import FEWEST_PHONES
from fedmoji.simulations.tradeoff.sweep import Sweep

MOST_EXTRA = 10_000  # synthetic phones beyond the largest cohort, which make the scores steadier
_COMMON = 0.01  # of the phones with a value: a rarer one is no class or group, unless declared
_FEWEST_IN_A_CLASS = 5


@dataclass(frozen=True, eq=False)
class People:
    parts: Sequence[Hosted]
    agenda: Agenda  # with every label's classes declared
    settings: Settings
    sizes: tuple[int, ...]
    examples: Examples | None  # for the task that has baselines
    order: Words  # ids: a cohort is the first so many

    def cohort(self, size: int) -> list[Hosted]:
        return [part.take(np.flatnonzero(self._among(part.ids, size))) for part in self.parts]

    def roles(self, ids: Words, size: int, secret: bytes) -> tuple[Mask, Mask]:
        """The cohort's trainers, and the phones that train in no cohort: every size is scored on the same ones."""
        held_out = evaluators(ids, secret, self.settings.holdout) | ~self._among(ids, self.sizes[-1])
        return self._among(ids, size) & ~held_out, held_out

    def split(self, size: int, secret: bytes) -> tuple[Examples, Examples]:
        assert self.examples is not None
        trainers, held_out = self.roles(self.examples.ids, size, secret)
        return self.examples.take(trainers), self.examples.take(held_out)

    def digest(self) -> str:
        """Changes with anything in the data that a trial reads."""
        words = self.examples.words if self.examples is not None else None
        return digest_of(self.parts, *([] if words is None else [words.indices, words.data]))

    def _among(self, ids: Words, size: int) -> Mask:
        return np.isin(ids, self.order[:size])


def gather(sweep: Sweep, display: Display) -> People:
    phones, given = sweep.phones, Agenda.of(sweep.tasks, sweep.phones.known)
    for note in phones.check(given.labels):
        display.tell(note)
    scope = {name: getattr(sweep, name) for name in ("period", "expected_phones", "holdout", "delta")}
    settings, sizes = phones.declaring(Settings(**scope)), _sizes(sweep, phones)
    if isinstance(phones, Synthetic):
        everyone = sizes[-1] + min(2 * sizes[-1], MOST_EXTRA)
        parts, order = Synthetic(everyone).parts(display.progress), synthetic.ids(everyone)
    else:
        parts = phones.parts()
        ids = np.concatenate([part.ids for part in parts])
        order = ids[np.argsort(lots(ids, b"%d" % (sweep.split_seed or 0), b"cohort"), kind="stable")]
    # As a real federation must, every run of the sweep is told its classes.
    found = {fold(name): _classes(given, name, _common(parts, name)) for name in given.undeclared}
    agenda = Agenda.of(sweep.tasks, {**phones.known, **found})
    if settings.days:
        parts = [replace(part, histories=part.histories.between(*settings.days)) for part in parts]
    display.progress("Computing the features", 0, 1)
    examples = examples_for(agenda, parts)
    if examples is not None and isinstance(phones, Table) and phones.data:
        examples = replace(examples, words=word_counts(phones, examples.ids, settings.days))
    display.progress("Computing the features", 1, 1)
    return People(parts, agenda, settings, sizes, examples, order)


def _sizes(sweep: Sweep, phones: Phones) -> tuple[int, ...]:
    users, name = len(phones), getattr(phones, "data", None) or "`phones=`"
    if users < FEWEST_PHONES:
        raise UserError(f"{name}: a sweep needs {FEWEST_PHONES} users or more, and this has {users}; bring more")
    if sweep.sizes and sweep.sizes[-1] > users:
        raise UserError(f"{name}: it has {users:,} users, fewer than a cohort of {sweep.sizes[-1]}; ask for fewer")
    return tuple(sweep.sizes or (size for size in (users // 5, users) if size >= FEWEST_PHONES))


def _common(parts: Sequence[Hosted], column: str) -> list[str]:
    """Commonest first."""
    attributes = (part.shared[fold(column)] for part in parts)
    spellings = Counter(each.values[code] for each in attributes for code in each.codes if code != NOT_GIVEN)
    usual = {fold(spelling): spelling for spelling, _ in reversed(spellings.most_common())}
    counts = Counter(usual[fold(spelling)] for spelling in spellings.elements())
    least = max(_FEWEST_IN_A_CLASS, _COMMON * counts.total())
    names = [name for name, count in counts.most_common() if count >= least and len(name) <= MAX_NAME]
    if len(names) < 2:
        raise UserError(
            f"the column “{column}” has no two values that {_FEWEST_IN_A_CLASS} users share; choose another, or name "
            "its `classes=`"
        )
    return names


def _classes(agenda: Agenda, column: str, names: list[str]) -> list[str]:
    """All of them, where the tasks take so many, as they do of a group."""
    if len(names) > MAX_CLASSES:
        try:
            for item in agenda.items:
                item.task.knowing({fold(column): names})
        except UserError:
            tell(f"“{column}” has {len(names)} common values; the sweep takes the {MAX_CLASSES} commonest as classes.")
            names = names[:MAX_CLASSES]
    return sorted(names)
