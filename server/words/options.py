"""What `Words` can be asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from fedmoji.common.choices import EncoderName
from fedmoji.common.labels import listed_names
from fedmoji.common.names import fold, nearest
from fedmoji.common.options import ANY_CASE, Option
from fedmoji.server.meaning.options import ComparingOptions
from fedmoji.server.task_options import Rounds

# Each analysis's claim. One that needs less leaves the rest to the model, which comes last.
ANALYSES = {"slang": 0.1, "nearest": 0.22, "change": 0.1, "model": 0.52}


def _known(given: Any) -> tuple[str, ...] | None:
    for name in (names := listed_names(given)) or ():
        if fold(name) not in ANALYSES:
            raise ValueError(f"there is no {name!r}; {nearest(name, ANALYSES)}")
    return names and tuple(map(fold, names))


@dataclass(frozen=True, kw_only=True)
class WordsOptions(ComparingOptions):
    analyses: Annotated[
        Sequence[str] | None, BeforeValidator(_known), Option("A,B", f"Of {', '.join(ANALYSES)}.", "all", name="words")
    ] = None
    encoder: Annotated[
        EncoderName, ANY_CASE, Option("english|multilingual", "That reads the text before an emoji.", "english")
    ] = "english"
    rounds: Rounds = None
