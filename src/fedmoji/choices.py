"""The options that choose the data and the tasks. Declaring and checking them loads no task."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.labels import listed_edges, listed_names
from fedmoji.common.names import fold
from fedmoji.common.options import Checked, Option
from fedmoji.server.atlas.options import AtlasOptions
from fedmoji.server.meaning.options import ComparingOptions
from fedmoji.server.suggest.options import KeyboardOptions
from fedmoji.server.trait.options import TraitOptions
from fedmoji.server.words.options import WordsOptions

Names = Annotated[Sequence[str] | None, BeforeValidator(listed_names)]
Edges = Annotated[Sequence[float] | None, BeforeValidator(listed_edges)]


TASK_OPTIONS: dict[str, type[Checked]] = {  # by kind, in the order that the tasks run
    "stats": AtlasOptions,
    "trait": TraitOptions,
    "meaning": ComparingOptions,
    "suggest": KeyboardOptions,
    "words": WordsOptions,
}
_KINDS = ", ".join(TASK_OPTIONS)


def _known(names: Sequence[str] | None) -> Sequence[str] | None:
    for name in map(fold, names or ()):
        if name not in TASK_OPTIONS:
            raise ValueError(f"there is no {name!r}; choose from {_KINDS}")
    return names


@dataclass(frozen=True, kw_only=True)
class Data(Checked):
    data: Annotated[
        Path | None, Option("PATH", "Messages: a table, a chat export or a folder.", "the synthetic population")
    ] = None
    users: Annotated[Path | None, Option("FILE", "A table with `user` and the label and group columns.")] = None


@dataclass(frozen=True, kw_only=True)
class Size(Checked):
    phones: Annotated[int | None, Option("N", "The size of the synthetic population.", "20,000")] = None


@dataclass(frozen=True, kw_only=True)
class Choice(Checked):
    tasks: Annotated[
        Names, AfterValidator(_known), Option("A,B", f"Of {_KINDS}.", "stats,trait; stats without a label")
    ] = None
    classes: Annotated[Names, Option("A,B", "The classes. Other values count as not given.", "found privately")] = None
    groups: Annotated[Names, Option("A,B", "The groups, likewise.", "found privately")] = None
    bins: Annotated[Edges, Option("A,B,C", "For a label that is a number: the edges of its bins.")] = None
    group_bins: Annotated[Edges, Option("A,B,C", "The same for the group.")] = None


@dataclass(frozen=True, kw_only=True)
class Written(Checked):
    study: Annotated[Path | None, Option("FILE", "A TOML file with the study's title, settings and questions.")] = None
    allow: Annotated[str, Option("MODULE:NAME,...", "The functions that the study file may run.", "none")] = ""
