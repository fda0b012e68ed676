"""The labels and groups that a table gives for its users."""

from collections.abc import Sequence

import numpy as np

from fedmoji.client.phones import NOT_GIVEN, Attribute
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.tables.columns import cell_text
from fedmoji.common.names import fold, tidy


class Conflict(Exception):
    pass


class SharedColumns:
    def __init__(self, names: Sequence[str]) -> None:
        self.values: dict[str, dict[str, str]] = {name: {} for name in names}
        self.found: set[str] = set()
        self.seen: dict[str, None] = {}

    def add(self, user: str, cells: Sequence[object]) -> None:
        for (name, values), cell in zip(self.values.items(), cells, strict=False):
            if cell == values.get(user) or not (value := tidy(cell_text(cell))):
                continue
            if fold(values.setdefault(user, value)) != fold(value):
                raise Conflict(
                    f"user {listed([user])} has two different values of {name!r}, in this table or in two; "
                    "keep one, and leave a missing value empty (not NA)"
                )

    def attribute(self, name: str, users: Sequence[str]) -> Attribute:
        given = [self.values[name].get(user) for user in users]
        values = sorted(set(filter(None, given)))
        code = {value: index for index, value in enumerate(values)}
        return Attribute(tuple(values), np.array([code[value] if value else NOT_GIVEN for value in given], int))
