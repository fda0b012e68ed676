"""What a node's owner shares besides emoji. A plan can use nothing else as its label or group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fedmoji.client.phones import Attribute, Hosted
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold, tidy


def declared_values(typed: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """Each NAME=VALUE, by folded name. `columns` are those that are shared from a table."""
    values: dict[str, str] = {}
    for pair in typed:
        name, _, value = map(tidy, pair.partition("="))
        if not (name and value):
            raise UserError(
                f"`share={pair}`: give NAME=VALUE, such as gender=female; for a column of a table, use `share_column=`"
            )
        if fold(values.setdefault(fold(name), value)) != fold(value) or fold(name) in map(fold, columns):
            raise UserError(f"`share={pair}`: “{name}” is shared twice; give it once")
    return values


def with_values(phones: Hosted, values: Mapping[str, str]) -> Hosted:
    """Every phone of the node gets each value."""
    declared = {name: Attribute((value,), np.zeros(len(phones), int)) for name, value in values.items()}
    return replace(phones, shared={**phones.shared, **declared})
