"""What `Atlas` can be asked."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from fedmoji.common.labels import BY_NAME, Label, listed_names
from fedmoji.common.names import fold
from fedmoji.common.options import Checked, Option
from fedmoji.server.task_options import COMPARED, LABEL, Group

# The last is the trait model's accuracy by group and activity, which it pays for.
ANALYSES = ("popularity", "preference", "sentiment", "differences", "co-use", "time", "model")


def _known(given: Any) -> tuple[str, ...] | None:
    for name in (names := listed_names(given)) or ():
        if fold(name) not in ANALYSES:
            raise ValueError(f"there is no {name!r}; choose from {', '.join(ANALYSES)}")
    return names and tuple(map(fold, names))


@dataclass(frozen=True)
class AtlasOptions(Checked):
    by: Annotated[Label | None, BY_NAME, COMPARED, LABEL] = None
    _: KW_ONLY
    group: Group = None
    analyses: Annotated[
        Sequence[str] | None, BeforeValidator(_known), Option("A,B", f"Of {', '.join(ANALYSES)}.", "all", name="stats")
    ] = None
