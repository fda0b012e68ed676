"""Text to emoji, as it is sent and as it is stored: a keyboard, and one linear layer that reweighs its offers.

The layer reads the encoder's vector, the date and the counts of some words. It has an output for each of the commonest
emoji, one for all the others, and one for those that the words name outright, as "pizza" does. With weights of 0 it
leaves the keyboard as it is, but for those last. So a small cohort, which can learn little, does no harm.
"""

import json
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator
from safetensors import SafetensorError
from safetensors.numpy import save

from fedmoji.common.arrays import Floats
from fedmoji.common.choices import EncoderName
from fedmoji.common.errors import UserError
from fedmoji.common.suggest_model import MAX_WEIGHT, SuggestModel
from fedmoji.common.weight_files import are_weights, opened_model
from fedmoji.common.wire import Many, Name, Packed, Wire, pack, unpack

FORMAT = 1
FILE_NAME = "words.safetensors"

# What a phone keeps. Changing any of these takes a new format.
SPOTS, ENCODED = 256, 64  # of its spots, so many have their words counted, and so many of those a vector
NEAREST = 24  # words on either side of a spot
VECTOR = 384
# The last of a spot's tokens, with the two that enclose them. They bound the time that a suggestion takes.
TOKENS: dict[EncoderName, int] = {"english": 64, "multilingual": 32}

DATE = 5  # the sine and cosine of the season and of the hour, and the weekend
CENTRED = VECTOR + DATE
DENSE = CENTRED + 1
MAX_COMMON, MAX_WORDS = 100, 4096
OTHER, NAMED = -2, -1  # the last two outputs

DATE_WEIGHT, CONSTANT, WORDS_WEIGHT = 0.3, 0.3, 0.8  # beside the 1 of the vector
DATE_SCALES = np.array([0.8, 0.8, 0.5, 0.5, 0.25])  # they keep the date's norm within 1
NAMED_WEIGHT = 0.2  # before any training, of an emoji that the last word surely names, beside the keyboard's 1
LEAST_LOGIT = -500  # below the greatest, so that no factor underflows
# Inputs and weights are multiples of these, so their products add up exactly, in any order. Otherwise BLAS would round
# a phone's result by where its rows lie in memory, and so by which other phones there are.
INPUT_STEP, WEIGHT_STEP = 2.0**-14, 2.0**-20


def rounded(values: Floats, step: float) -> Floats:
    return np.round(values / step) * step


class Inputs(Wire):
    encoder: EncoderName
    words: Annotated[Many[Name], Field(max_length=MAX_WORDS)]
    centre: Packed  # of the vector and the date, over everyone

    @property
    def width(self) -> int:
        return DENSE + len(self.words)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        centre = unpack(self.centre)
        if len(centre) != CENTRED or np.abs(centre).max() > 1 or len(set(self.words)) < len(self.words):
            raise ValueError("the centre does not fit, or a word stands twice")
        return self


class WordsModel(Wire):
    keyboard: SuggestModel
    inputs: Inputs
    common: Annotated[int, Field(ge=1, le=MAX_COMMON)]  # the first so many of the keyboard's frequent emoji
    weights: Packed  # by input and output

    @property
    def emoji(self) -> tuple[str, ...]:
        return self.keyboard.tables.layout.emoji[: self.common]

    @property
    def outputs(self) -> int:
        return self.common + 2

    @property
    def layer(self) -> Floats:
        return unpack(self.weights).reshape(self.inputs.width, self.outputs)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.emoji) < self.common or np.abs(self.layer).max() > MAX_WEIGHT:
            raise ValueError("the weights do not fit the keyboard")
        return self

    def encode_file(self) -> bytes:
        """As safetensors, with the keyboard's own file inside. Words are named, so it outlives this release's list."""
        arrays = {
            "keyboard": np.frombuffer(self.keyboard.encode_file(), np.uint8),
            "centre": np.frombuffer(self.inputs.centre, "<f4"),
            "weights": self.layer.astype("<f4"),
        }
        about = {"format": str(FORMAT), "encoder": self.inputs.encoder, "words": json.dumps(self.inputs.words)}
        about["remark"] = self.keyboard.remark
        return bytes(save(arrays, about))

    @classmethod
    def decode_file(cls, content: bytes, source: object) -> Self:
        try:
            arrays, about = opened_model(content, source, FORMAT)
            if not are_weights(weights := arrays["weights"]):
                raise ValueError("these are no weights of a run")
            inputs = {
                "encoder": about["encoder"],
                "words": json.loads(about["words"]),
                "centre": pack(arrays["centre"]),
            }
            return cls(
                keyboard=SuggestModel.decode_file(arrays["keyboard"].tobytes(), source),
                inputs=Inputs.model_validate(inputs),
                common=weights.shape[1] - 2,
                weights=pack(weights),
            )
        except (SafetensorError, LookupError, TypeError, ValueError):
            raise UserError(f"{source}: this is not a whole model of words; copy it from the run again") from None

    @classmethod
    def within(cls, folder: Path) -> Self | None:
        """That of a run, if it has one."""
        path = Path(folder, FILE_NAME)
        try:
            return cls.decode_file(path.read_bytes(), path) if path.exists() else None
        except OSError as error:
            raise UserError(f"{path}: cannot read this model ({error.strerror})") from None
