"""What a node's owner shares besides emoji. A plan can use nothing else as its label or group."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fedmoji.client.phones import NOT_GIVEN, Attribute, Hosted
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold, tidy
from fedmoji.common.plan import Plan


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


def mismatches(plan: Plan, phones: Sequence[Hosted]) -> Iterator[str]:
    """For the owner alone: where the plan's labels will count as not given. Names from the server go through `repr`."""
    if plan.words and phones and not phones[0].phrases:
        yield f"Run {plan.run.hex()[:16]} also asks for words, which this node does not share; `words=True` would."
    elif phones and phones[0].phrases and plan.words not in (None, "counts", phones[0].phrases.kept):
        yield f"Run {plan.run.hex()[:16]} trains its model of words only on nodes with `encoder={plan.words}`."
    shared = sorted({name for part in phones for name in part.shared})
    for each in plan.labels if phones else ():
        about = f"Run {plan.run.hex()[:16]} asks for the label {each.label!r}"
        if fold(each.label) not in shared:
            yield f"{about}, which this node does not share (it shares: {', '.join(shared) or 'nothing'})."
            continue
        attributes = [part.shared[fold(each.label)] for part in phones]
        codes = [
            (own, own.codes[(own.codes != NOT_GIVEN) & (own.among(each.classes) == NOT_GIVEN)]) for own in attributes
        ]
        if values := Counter(own.values[code] for own, unmatched in codes for code in unmatched.tolist()):
            examples = ", ".join(repr(value) for value, _ in values.most_common(3))
            yield (
                f"{about}, with the classes {', '.join(map(repr, each.classes[:8]))}. The value here is none of them "
                f"for {values.total():,} of {sum(map(len, phones)):,} people ({examples}), and counts as not given."
            )
