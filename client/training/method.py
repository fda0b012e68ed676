"""How a round's gradients are computed. It follows from the query alone, and does not change what they are."""

from dataclasses import dataclass
from functools import cached_property

from fedmoji.client.training import lanes
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.networks.coordinates import Coordinates


@dataclass(frozen=True)
class Method:
    anatomy: Anatomy
    coordinates: Coordinates
    steps: int
    together: bool  # a block has many phones; if not, the module may branch on its data, and its anatomy may not hold

    @cached_property
    def direct(self) -> list[str]:
        """The entries that take the inputs as they are. Over any steps, their change is one outer product."""
        return [
            name for name in self._factored if name in self.coordinates.entries and self.anatomy.products[name].direct
        ]

    @cached_property
    def ghosts(self) -> list[str]:
        """The other matrices whose gradient is an outer product. After a step, each phone has a matrix of its own."""
        return [name for name in self._factored if name not in self.direct and self.steps == 1]

    @cached_property
    def written(self) -> list[str]:
        """The parameters whose gradients are written out in full."""
        entries, factored = self.coordinates.entries, self.direct + self.ghosts
        spared = {*factored, *(entries[name].bias for name in factored if name in entries)}
        return [name for name in self.anatomy.trained if name not in spared]

    @cached_property
    def reads_rows(self) -> bool:
        return not self.together or self.anatomy.reads_row_beyond(self.direct)

    @cached_property
    def values(self) -> int:
        """About how many a phone's step holds."""
        parameters = self.anatomy.parameters
        held = sum(parameters[name].numel() for name in self.written) + self.reads_rows * len(self.anatomy.row)
        return held + sum(sum(parameters[name].shape) for name in self.ghosts) + self.anatomy.activations

    @cached_property
    def lanes(self) -> int:
        return lanes.count(self.values) if self.together else 1

    @cached_property
    def _factored(self) -> list[str]:
        entries = self.coordinates.entries
        return [
            name
            for name, product in self.anatomy.products.items()
            if self.together
            and product.sole
            and (name not in entries or entries[name].by_output == product.by_output)
            and (name not in entries or entries[name].bias in (None, product.bias))
        ]
