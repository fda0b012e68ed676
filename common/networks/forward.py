"""Calls a module on one phone at a time: under `torch.func.vmap` for a block of phones, or else plainly."""

import warnings
from collections.abc import Collection

from torch import Tensor, nn
from torch.func import functional_call, vmap

from fedmoji.common.networks.anatomy import Anatomy, logits_in
from fedmoji.common.networks.chance import seeded
from fedmoji.common.networks.watching import Tensors, Use, Watching


class Forward:
    """One fresh copy of the module, for one block of phones. Unless they are `together`, a block has one."""

    def __init__(self, anatomy: Anatomy, together: bool) -> None:
        self._anatomy, self._together = anatomy, together
        self._instance: nn.Module | None = None

    def __call__(
        self, rows: Tensor, own: Tensors, given: Tensors, tapped: Collection[str] = ()
    ) -> tuple[Tensor, Tensors]:
        """The logits, and the rows that the `tapped` matrices multiplied. All tensors have a row for each phone.

        `own` stands in place of those parameters. `given` stands in place of the product of those matrices; for one
        that is tapped, it is zeros to add to the product, whose gradient is then the product's.
        """
        if not self._together:
            logits, seen = self._one(rows[0], _first(own), _first(given), tapped)
            return logits[None], {name: row[None] for name, row in seen.items()}
        with warnings.catch_warnings(action="ignore"):  # of each operation that torch can only loop over
            return vmap(self._one, (0, 0, 0, None), randomness="different")(rows, own, given, tapped)

    def _one(self, row: Tensor, own: Tensors, given: Tensors, tapped: Collection[str]) -> tuple[Tensor, Tensors]:
        # The module may write to what it is given, as an embedding with `max_norm` does.
        shared = {name: each for name, each in self._anatomy.parameters.items() if name not in own}
        unread = {name for name in given if name not in tapped}
        parameters = {name: each if name in unread else each.clone() for name, each in shared.items()} | dict(own)
        row = row[None].clone() if any(row.stride()) else row[None]
        earlier, self._instance = self._instance, self._instance or self._anatomy.instance(parameters)
        with _Standing({name: parameters[name] for name in given}, given, tapped) as watched:
            output = self._instance(row) if earlier is None else functional_call(earlier, parameters, (row,))
        return logits_in(output), watched.seen


def vectorises(anatomy: Anatomy) -> bool:
    """With weights that all phones share. Not if the module branches on its data, or writes it into a tensor."""
    try:
        with seeded(0):
            Forward(anatomy, together=True)(anatomy.row.expand(2, -1), {}, {})
    except Exception:
        return False
    return True


def for_each(parameters: Tensors, phones: int) -> dict[str, Tensor]:
    """As `own`. They are copies: under `vmap`, a module that writes to an expanded tensor writes to every phone's."""
    return {name: each.repeat(phones, *[1] * each.dim()) for name, each in parameters.items()}


def _first(tensors: Tensors) -> Tensors:
    return {name: each[0] for name, each in tensors.items()}


class _Standing(Watching):
    def __init__(self, matrices: Tensors, given: Tensors, tapped: Collection[str]) -> None:
        super().__init__(matrices)
        self._given, self._tapped = given, tapped
        self.seen: dict[str, Tensor] = {}

    def product(self, use: Use) -> Tensor:
        given = self._given[use.weight]
        if use.weight not in self._tapped:
            return given[None].clone() if use.bias is None else given[None] + use.bias
        if use.weight in self.seen:
            return use.computed()
        self.seen[use.weight] = use.row.detach().flatten().clone()
        return use.computed() + given
