"""Finds a module's entries, and how to centre and scale what each takes.

Where the module changes its inputs before the first matrix, the server tries it on invented rows, which is free.
"""

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.networks.applying import applied
from fedmoji.common.queries.trait import MAX_ENTRIES, Entry, Scaling
from fedmoji.common.wire import WIDEST, unpack
from fedmoji.server.trait.inputs import Inputs

_ROWS = 512
_SWITCHED = 128  # rows that show which input a column follows; chance gives correlations up to about 0.45
_FOLLOWS = 0.6


def entries_of(anatomy: Anatomy, inputs: Inputs, random: np.random.Generator) -> tuple[Entry, ...]:
    """`anatomy` is of the module in evaluation mode, where dropout does not blur the rows."""
    first = {name: product for name, product in anatomy.products.items() if product.first}
    changed = [name for name, product in first.items() if not product.direct]
    scalings = _carried(anatomy, changed, inputs, random) | {
        name: inputs.scaling for name in first if name not in changed
    }
    place = {name: index for index, name in enumerate(anatomy.trained)}
    entries = [
        Entry(
            weight=place[name], bias=place.get(product.bias or ""), by_output=product.by_output, scaling=scalings[name]
        )
        for name, product in first.items()
        if name in scalings
    ]
    # Such as an embedding table, or a matrix in an einsum: it has a row for each input, whatever is done with it.
    by_shape = [
        Entry(weight=place[name], bias=None, by_output=shape[1] == inputs.scaling.inputs, scaling=inputs.scaling)
        for name in anatomy.trained
        if len(shape := anatomy.parameters[name].shape) == 2 and inputs.scaling.inputs in shape
    ]
    return tuple(entries or by_shape)[:MAX_ENTRIES]


def _carried(anatomy: Anatomy, names: list[str], inputs: Inputs, random: np.random.Generator) -> dict[str, Scaling]:
    """The inputs' scaling, carried over to the rows that these matrices take."""
    if not names:
        return {}
    typical = inputs.invented(_ROWS, random)
    # Most built-in inputs are too rare to show in a few typical rows.
    switched = typical.max() * random.integers(2, size=typical[:_SWITCHED].shape) if inputs.built_in else typical
    of_typical, of_switched = (applied(anatomy, rows, names)[1] for rows in (typical, switched))
    scalings = {}
    for name in names:
        rows, taken = _sound(typical, of_typical[name].numpy())
        if len(rows) > 1 and taken.std(axis=0).any():
            scalings[name] = _scaling(inputs, rows, taken, *_followed(*_sound(switched, of_switched[name].numpy())))
    return scalings


def _sound(rows: Floats, taken: Floats) -> tuple[Floats, Floats]:
    sound = np.isfinite(taken).all(axis=1)
    return rows[sound], taken[sound]


def _followed(rows: Floats, taken: Floats) -> tuple[np.ndarray, Floats]:
    """For each column of `taken`, the input that it follows most closely, and its slope in it, or 0 if it has none."""
    if len(rows) < _SWITCHED / 2:
        return np.zeros(taken.shape[1], int), np.zeros(taken.shape[1])
    spreads = [np.maximum(each.std(axis=0), 1 / WIDEST) for each in (rows, taken)]
    given, made = ((each - each.mean(axis=0)) / spread for each, spread in zip((rows, taken), spreads, strict=True))
    source = np.concatenate(
        [np.abs(some @ given).argmax(axis=1) for some in np.array_split(made.T, len(made.T) // 512 + 1)]
    )
    correlation = (made * given[:, source]).mean(axis=0)
    return source, np.where(np.abs(correlation) > _FOLLOWS, correlation * spreads[1] / spreads[0][source], 0)


def _scaling(inputs: Inputs, rows: Floats, taken: Floats, source: np.ndarray, slope: Floats) -> Scaling:
    """A column that follows an input is weighed as that input is. The others get an even share of the norm."""
    centre, spread, follows = taken.mean(axis=0), taken.std(axis=0), slope != 0
    scale = np.where(spread > 0, inputs.norm / np.sqrt(len(spread)) / np.maximum(spread, 1 / WIDEST), 0)
    own, given = unpack(inputs.scaling.scale)[source[follows]], rows[:, source[follows]]
    if wanted := np.linalg.norm(given.std(axis=0) * own):
        # The slopes are those of the switched rows, and a normalisation has others in typical ones.
        slopes = slope[follows] * np.linalg.norm(spread[follows] * own / slope[follows]) / wanted
        scale[follows] = own / np.maximum(np.abs(slopes), 1 / WIDEST)
        centre[follows] += slopes * (unpack(inputs.scaling.centre)[source[follows]] - given.mean(axis=0))
    return Scaling.of(centre, scale)
