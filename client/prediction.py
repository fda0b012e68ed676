"""The trait model, applied on the phone. What it says of a person stays there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fedmoji.client.features import inputs
from fedmoji.client.phones import Phones
from fedmoji.common.trait_model import TraitModel


@dataclass(frozen=True)
class Prediction:
    user: str
    label: str
    probabilities: dict[str, float]
    emoji_messages: int  # with none, the model has nothing to go on


def predictions(model: TraitModel, users: Sequence[str], phones: Phones) -> Iterator[Prediction]:
    names = iter(users)
    for batch in phones.batches():
        probabilities = model.probabilities(inputs(batch.histories))
        for row, count in zip(probabilities, batch.histories.emoji_messages.tolist(), strict=True):
            by_class = dict(zip(model.classes, row.tolist(), strict=True))
            yield Prediction(next(names), model.classes[row.argmax()], by_class, count)
