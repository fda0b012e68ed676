"""The moments at which a phone's owner typed an emoji straight after words, with the keyboard's offers there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fedmoji.client.batch import Batch
from fedmoji.client.keyboard.keyboard import Chances, Keyboard
from fedmoji.client.phrases.layer import Layer, Read
from fedmoji.common.arrays import Integers, Mask, owners


@dataclass(frozen=True, eq=False)
class Examples:
    phone: Integers
    typed: Integers  # as an index into `Keyboard.emoji`
    opens: Mask  # whether it is the first emoji of its message
    chances: Chances
    read: Read


def examples_of(layer: Layer, batch: Batch) -> Iterator[Examples]:
    """Of the phones that are asked, a few at a time."""
    if batch.phrases is None:
        return
    histories, phrases, keyboard = batch.histories, batch.phrases, layer.model.keyboard
    layout, message = keyboard.tables.layout, owners(histories.emoji_start)
    label, group = batch.among(layout.label, layout.classes), batch.among(layout.group, layout.groups)
    phone = histories.phone_of_message()[message]
    wanted = phrases.encoded(layer.model.inputs.encoder) & batch.active[phone]
    for chances in Keyboard(keyboard).chances(histories, label, group, wanted):
        at = chances.place
        read = layer.read(phrases.spots.take(phrases.spot[at]), histories.time[message[at]])
        opens = np.asarray(histories.emoji_start[message[at]] == at)
        yield Examples(phone[at], layer.place[histories.emoji[at]], opens, chances, read)
