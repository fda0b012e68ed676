"""The choices and bounds that a query and its option share. They are apart, so that an option loads no query."""

from typing import Literal

MAX_LOCAL_STEPS = 100
MAX_PERIODS = 64
DateJoin = Literal["none", "early", "late"]
EncoderName = Literal["english", "multilingual"]
WordsKept = Literal["counts"] | EncoderName  # with no vectors, or with those of an encoder
