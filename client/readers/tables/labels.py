"""The labels and groups that the tables give for their users."""

from collections.abc import Sequence

import numpy as np

from fedmoji.client.phones import NOT_GIVEN, Attribute
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.tables.cells import NO_TEXT
from fedmoji.client.readers.tables.columns import SYNTHETIC, Batch, Coded
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold, nearest, tidy


class Labels:
    def __init__(self, names: Sequence[str] | None, private: Sequence[str]) -> None:
        """Without names, every column that turns out to have one value for each user."""
        self._takes_all, self._private = names is None, private
        self.values: dict[str, dict[str, str]] = {fold(name): {} for name in names or ()}  # by column, then by user
        self.unusable: dict[str, str] = {}
        self._seen: dict[str, None] = {}
        for name in private:
            problem = f"column {name!r}: users, times and text never leave the phone; choose another column to share"
            if self.takes(name):
                self._refuse(name, UserError(problem))

    def takes(self, name: str) -> bool:
        return name in self.values or (self._takes_all and name not in ("", SYNTHETIC) and name not in self.unusable)

    def add(self, batch: Batch, users: Coded[str]) -> None:
        self._seen |= dict.fromkeys(batch.names)
        for name in filter(self.takes, batch.names):
            try:
                _merge(self.values.setdefault(name, {}), name, batch, users)
            except UserError as error:
                self._refuse(name, error)

    def _refuse(self, name: str, error: UserError) -> None:
        if not self._takes_all:
            raise error
        self.unusable[name] = str(error)
        self.values.pop(name, None)

    def require_all(self, where: str) -> None:
        others = [name for name in self._seen if name not in ("", SYNTHETIC, *self._private)]
        way_out = f"choose among {listed(others)}" if others else "give a table that has it with `users=`"
        for name in self.values:
            if name not in self._seen:
                raise UserError(f"{where}: no column {name!r}; {nearest(name, others, way_out)}")

    def attributes(self, users: Sequence[str]) -> dict[str, Attribute]:
        attributes = {}
        for name, of_user in self.values.items():
            given = list(map(of_user.get, users))
            values = sorted(set(filter(None, given)))
            code = {value: index for index, value in enumerate(values)}
            attributes[name] = Attribute(tuple(values), np.array([code[v] if v else NOT_GIVEN for v in given], int))
        return attributes


def _merge(of_user: dict[str, str], name: str, batch: Batch, users: Coded[str]) -> None:
    error = batch.wanted.source.error
    cells = batch.coded(name)
    rows = np.sort(np.unique(users.codes.astype(np.int64) * len(cells.values) + cells.codes, return_index=True)[1])
    for row, user, cell in zip(rows.tolist(), users.of(rows), cells.of(rows), strict=True):
        if not cell or cell == of_user.get(user) or not (value := tidy(cell)):
            continue
        if value == NO_TEXT:
            raise error(
                f"{name!r} holds a list, an object or bytes; give each user one word or number", batch.lines[row]
            )
        if fold(of_user.setdefault(user, value)) != fold(value):
            problem = f"user {listed([user])} has two different values of {name!r}, in this table or in two"
            raise error(f"{problem}; keep one, and leave a missing value empty (not NA)", batch.lines[row])
